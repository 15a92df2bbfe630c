// Orbpipe turns radar tracklets into orbits, with small commands over timestamped tuple streams.
package main

import (
	"os"

	"orbpipe/ops"
)

func main() { os.Exit(ops.Main(ops.Commands())) }
