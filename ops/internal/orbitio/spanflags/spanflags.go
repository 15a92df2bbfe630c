// Package spanflags holds the flags by which a command is given an interval of time, and the limits that keep a slip of
// the finger from looking like a hang.
package spanflags

import (
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options.
type Flags struct {
	From stage.Time      `required:"" placeholder:"TIME" help:"The start of the interval."`
	To   *stage.Time     `placeholder:"TIME" help:"The end of the interval."`
	For  *stage.Duration `placeholder:"D" help:"The length of the interval, in place of --to."`

	Reach `embed:""`
}

// Span gives the interval that the flags describe. The command's name is for the error message.
func (f *Flags) Span(command string) (from, to pipe.Time, err error) {
	from = f.From.Time
	switch {
	case (f.To == nil) == (f.For == nil):
		return from, to, pipe.Usagef("%s needs either --to TIME or --for D", command)
	case f.To != nil:
		to = f.To.Time
	default:
		to = from.Add(f.For.Duration)
	}
	if to <= from {
		return from, to, pipe.Usagef("the interval must end after --from, which is %s", from)
	}
	if err := f.Allow(to.Sub(from)); err != nil {
		return from, to, pipe.Usagef("from %s to %s %w", from, to, err)
	}
	return from, to, nil
}
