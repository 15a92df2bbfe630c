// Orbpipe-project is "orbpipe project" as a small program of its own.
package main

import (
	"os"

	"orbpipe/ops/alone"
)

func main() { os.Exit(alone.Project()) }
