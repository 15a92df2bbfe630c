// Package alone runs one command as a program of its own, and returns the exit status.
// It stands apart from package ops so that such a program does not link the databases, the server or the fonts.
package alone

import (
	"orbpipe/ops/internal/cli"
	"orbpipe/ops/internal/command/determine"
	"orbpipe/ops/internal/command/stream"
)

// Source is orbpipe-source.
func Source() int { return cli.MainOf(stream.Source) }

// Filter is orbpipe-filter.
func Filter() int { return cli.MainOf(stream.Filter) }

// Project is orbpipe-project.
func Project() int { return cli.MainOf(stream.Project) }

// Window is orbpipe-window.
func Window() int { return cli.MainOf(stream.Window) }

// IOD is orbpipe-iod.
func IOD() int { return cli.MainOf(determine.IOD) }

// Sink is orbpipe-sink.
func Sink() int { return cli.MainOf(stream.Sink) }
