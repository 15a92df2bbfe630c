// Package ops holds the table of commands, and runs such a table as a program.
package ops

import (
	"orbpipe/ops/internal/cli"
	"orbpipe/ops/internal/command/catalog"
	"orbpipe/ops/internal/command/determine"
	"orbpipe/ops/internal/command/inspect"
	"orbpipe/ops/internal/command/network"
	"orbpipe/ops/internal/command/predict"
	"orbpipe/ops/internal/command/query"
	"orbpipe/ops/internal/command/simulate"
	"orbpipe/ops/internal/command/stream"
	"orbpipe/ops/stage"
)

// Main runs the command line in os.Args with the given commands, and returns the exit status.
// A program adds its own commands by appending them to Commands, as docs/extending.md shows.
func Main(commands []stage.Command) int { return cli.Main(commands) }

// Commands gives every command, in the order in which help lists them.
func Commands() []stage.Command {
	return []stage.Command{
		stream.Source,
		stream.Filter,
		stream.Project,
		stream.Sort,
		stream.Window,
		stream.Tee,
		stream.Sink,
		inspect.Plot,

		determine.IOD,
		determine.OD,
		determine.Calibrate,
		predict.Propagate,
		predict.Compare,
		predict.Passes,
		predict.Screen,
		predict.TLE,
		predict.Risk,
		catalog.Command,
		simulate.Population,
		simulate.Simulate,

		query.Query,
		query.Run,
		query.Explain,
		query.Aggregate,
		query.Join,
		query.Union,
		query.Except,
		query.Intersect,
		query.Distinct,
		query.Istream,
		query.Dstream,
		query.Rstream,
		determine.ECSDIOD,

		network.Command,
		query.Serve,
		inspect.Bench,
	}
}
