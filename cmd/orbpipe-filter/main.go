// Orbpipe-filter is "orbpipe filter" as a small program of its own.
package main

import (
	"os"

	"orbpipe/ops/alone"
)

func main() { os.Exit(alone.Filter()) }
