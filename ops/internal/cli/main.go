// Package cli turns a command line into a run, and its outcome into messages and an exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/io/shell"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// The exit statuses.
const (
	statusDone = iota
	statusFailed
	statusUsage
	statusSetAside
)

// version is set by the Makefile.
var version = "devel"

// Main runs the command line, whose first argument names a command, and returns the exit status.
func Main(commands []stage.Command) int {
	return execute(parser{commands: commands}, os.Args[1:])
}

// MainOf is Main for a program that has only one command, and takes no command name.
func MainOf(command stage.Command) int {
	args := append([]string{command.Name}, os.Args[1:]...)
	return execute(parser{commands: []stage.Command{command}, alone: true}, args)
}

func execute(p parser, args []string) int {
	stdout := shell.Begin(os.Stdout)
	// Catching SIGPIPE turns a closed pipe into an error from write, so that temporary files are still removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	log := newLogger(stage.Common{})
	var summary pipe.Summary
	err := pipe.Guard(func() error {
		chain, err := p.parseCommandLine(args)
		if err != nil {
			return err
		}
		log = newLogger(chain.Common)
		summary, err = chain.Run(ctx, stage.Env{Log: log, Commands: p.commands, Parse: p.parse})
		if err == nil && summary.RowsSetAside > 0 {
			log.Warn(strings.TrimSuffix(count(summary.RowsSetAside, "row")+" set aside in "+chain.BadRows, " in "))
		}
		if summary.RowsDropped > 0 {
			log.Warn(count(summary.RowsDropped, "row") + " dropped, as the chain could not keep up")
		}
		return err
	})
	status := report(log, summary, err)
	failed := status == statusFailed || status == statusUsage
	told := stdout.End(failed)
	if failed && !told {
		output.TellFailure(errors.New(withoutPasswords(err.Error())))
	}
	return status
}

func report(log *slog.Logger, summary pipe.Summary, err error) int {
	switch {
	case errors.Is(err, errAnswered):
		return statusDone
	case err != nil:
		log.Error(withoutPasswords(err.Error()))
		if errors.As(err, new(*pipe.UsageError)) {
			return statusUsage
		}
		return statusFailed
	case summary.RowsSetAside+summary.InputsSetAside+summary.RowsDropped > 0:
		return statusSetAside
	default:
		return statusDone
	}
}

// withoutPasswords hides the password of any URL that an error message quotes.
func withoutPasswords(message string) string {
	message = regexp.MustCompile(`([?&]\w*password=)[^\s&]+`).ReplaceAllString(message, "$1…") // first, as it may hold an @
	message = regexp.MustCompile(`(:/+[^\s:/@]*:)\S*@`).ReplaceAllString(message, "$1…@")
	return regexp.MustCompile(`(password=)[^\s&]+`).ReplaceAllString(message, "$1…")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
