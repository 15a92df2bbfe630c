// Orbpipe-sink is "orbpipe sink" as a small program of its own.
package main

import (
	"os"

	"orbpipe/ops/alone"
)

func main() { os.Exit(alone.Sink()) }
