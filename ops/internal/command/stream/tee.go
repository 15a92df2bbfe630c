package stream

import (
	"fmt"
	"strings"
	"unicode"

	"orbpipe/formats"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Tee is the tee command.
var Tee = stage.Command{
	Name:    "tee",
	Summary: "Pass a stream on, and also write it to a file or send it down other chains.",
	Help:    "A file is written as sink writes it. A branch is a chain that ends in sink, quoted as one argument.",
	Examples: []stage.Example{
		{
			About: "Keep what a filter lets through",
			Shell: "orbpipe filter 'snr > 60' " + envisat + " then tee strong.csv then aggregate --final 'count(*)'",
		},
		{
			About: "Send the weak rows elsewhere",
			Shell: "orbpipe source " + envisat +
				` then tee --branch "filter 'snr <= 60' then sink weak.csv" then filter 'snr > 60'`,
		},
	},
	New: func() stage.Stage { return new(teeOptions) },
}

type teeOptions struct {
	Target string   `arg:"" optional:"" help:"The file to write."`
	Branch []string `sep:"none" placeholder:"CHAIN" help:"A chain to send the stream down; may be repeated."`
	formats.WriteOptions
	stage.Input
}

func (o *teeOptions) Build(plan *stage.Plan) error {
	if o.Target == "" && len(o.Branch) == 0 {
		return pipe.Usagef("name a file to write, or give --branch")
	}
	stream, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	if err := stage.CheckTarget(o.Target, o.Files, false); err != nil {
		return err
	}
	if o.Target != "" {
		if err := plan.SideFile("tee", o.Target, o.WriteOptions, stream); err != nil {
			return err
		}
	}
	for _, line := range o.Branch {
		if err := branch(plan, line, stream); err != nil {
			return fmt.Errorf("--branch: %w", err)
		}
	}
	plan.Output(stream)
	return nil
}

func branch(plan *stage.Plan, line string, stream pipe.Stream) error {
	words, closed := splitWords(line)
	if !closed || len(words) == 0 {
		return pipe.Usagef("%q is empty or has a quote that is never closed", line)
	}
	_, open, err := plan.Branch(words, stream)
	if err == nil && open {
		return pipe.Usagef("%q must end in a stage that writes, such as sink FILE", line)
	}
	return err
}

// splitWords cuts a line into words at the spaces outside quotes. Nothing is expanded.
func splitWords(line string) (words []string, closed bool) {
	var word strings.Builder
	var quote rune
	started := false
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote, started = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			started = true
		case started:
			words, started = append(words, word.String()), false
			word.Reset()
		}
	}
	return words, quote == 0
}
