package cli

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"orbpipe/ops/stage"
)

const helpWidth = 110

func (p parser) overview() string {
	var text strings.Builder
	text.WriteString(`Usage: orbpipe COMMAND [ARGUMENTS] [then COMMAND [ARGUMENTS]]...

Turn radar tracklets into orbits, with small commands over timestamped tuple streams.
Join commands with shell pipes, or with "then" to run them in one process.

Commands:
`)
	for _, command := range p.commands {
		fmt.Fprintf(&text, "  %-11s %s\n", command.Name, command.Summary)
	}
	text.WriteString(`  completion  Print the script for completion in bash, zsh or fish.

Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some rows or files were set aside.
Run "orbpipe COMMAND --help" for a command's flags and examples.
`)
	return text.String()
}

func helpWithExamples(command stage.Command) kong.HelpPrinter {
	return func(options kong.HelpOptions, ctx *kong.Context) error {
		if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
			return err
		}
		text := "\nExamples (their files are in the source tree):\n"
		for _, example := range command.Examples {
			text += fmt.Sprintf("  # %s\n  %s\n", example.About, example.Shell)
		}
		_, err := fmt.Fprint(ctx.Stdout, text)
		return err
	}
}
