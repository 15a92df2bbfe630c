// Package stage joins commands into a graph. A command is one options struct, whose Build method
// adds it to a Plan, and one Command that describes it.
package stage

import (
	"orbpipe/formats"
	"orbpipe/pipe"
)

// Command is one row of the table of commands.
type Command struct {
	Name string
	// Summary is one line, for the list of commands.
	Summary string
	// Help follows the summary in --help.
	Help     string
	Examples []Example
	// TakesChain passes the command all the arguments that follow it, including "then".
	TakesChain bool
	// New returns a pointer to an empty options struct, with kong's tags on its fields.
	New func() Stage
}

// Example is a shell command for --help. Tests run it at the top of the source tree.
type Example struct {
	About, Shell string
}

// Stage is a command's options, once parsed.
type Stage interface {
	// Build adds the stage to a plan. It may read small files that its flags name, but writes nothing.
	Build(plan *Plan) error
}

// Group is embedded in the options of a command that only holds sub-commands, each a Stage.
type Group struct{}

// Build implements Stage.
func (Group) Build(*Plan) error { return pipe.Usagef("name a sub-command") }

// Input is embedded, after its own arguments, in the options of a command that reads a stream.
type Input struct {
	Files []string `arg:"" optional:"" name:"file" help:"Files to read, one after another (default: standard input)."`

	formats.ReadOptions `embed:"" group:"Reading"`
}
