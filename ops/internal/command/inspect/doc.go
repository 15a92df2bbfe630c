// Package inspect holds the commands that show how a stream looks and how fast a chain runs: plot and bench.
package inspect
