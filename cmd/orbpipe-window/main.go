// Orbpipe-window is "orbpipe window" as a small program of its own.
package main

import (
	"os"

	"orbpipe/ops/alone"
)

func main() { os.Exit(alone.Window()) }
