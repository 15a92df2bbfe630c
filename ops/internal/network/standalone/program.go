// Package standalone is the main function of a generated program. It runs a network on the same engine as network run
// does, but knows only CSV, and leaves commands such as iod to an installed orbpipe.
package standalone

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"orbpipe/ops/internal/io/shell"
	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/network/machine"
	"orbpipe/pipe"
)

// The exit statuses are those of orbpipe.
const (
	statusDone = iota
	statusFailed
	statusUsage
	statusSetAside
)

// program is one run of a network. Each stage has a graph and a goroutine of its own: a single graph would deadlock,
// waiting to write to a command that waits for its results to be read.
type program struct {
	network   *network.Network
	functions machine.Functions
	orbpipe   string      // the program that runs commands
	badRows   *sharedSink // nil without --bad-rows
	outputs   int
	setAside  atomic.Bool

	stop   func()          // ends the first stage, and so in turn the others
	failed context.Context // its cause is the first failure
	cancel context.CancelCauseFunc
}

// Main runs a network with the flags in os.Args, and exits. File is the network's name in messages.
func Main(file string, root *document.Element, functions machine.Functions) {
	log.SetFlags(0)
	log.SetPrefix(filepath.Base(os.Args[0]) + ": ")
	p := &program{functions: functions}
	p.failed, p.cancel = context.WithCancelCause(context.Background())
	stdout := shell.Begin(os.Stdout)
	status := p.status(p.main(file, root))
	stdout.End(status == statusFailed || status == statusUsage)
	os.Exit(status)
}

// status reports a failure, and gives the exit status.
func (p *program) status(err error) int {
	_, usage := errors.AsType[*pipe.UsageError](err)
	switch {
	case errors.Is(err, errClosedOutput) && p.outputs == 1 && !p.network.Endless():
		return statusDone // the reader has all that it wants, as with head
	case usage:
		log.Print(err)
		return statusUsage
	case err != nil:
		log.Print(err)
		return statusFailed
	case p.setAside.Load():
		return statusSetAside
	default:
		return statusDone
	}
}

func (p *program) main(file string, root *document.Element) (err error) {
	p.network, _, err = network.Compile(root, file, func([]string) error { return nil }) // generate checked them
	if err != nil {
		return err
	}
	if err := p.parseFlags(); err != nil {
		return err
	}
	if p.network.Endless() {
		tellKind(shell.Unattended)
	}
	// With a handler, a closed pipe is an error from write, so temporary files are still removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	p.stop = stop
	graph, err := p.graph(p.network.Stages[0], func(port *network.Port) pipe.Source { return fileSource(port.File) })
	if err != nil {
		return err
	}
	p.run(ctx, graph)
	if p.badRows != nil {
		return cmp.Or(p.err(), p.badRows.sink.Close(p.err()))
	}
	return p.err()
}

// parseFlags exits after --help or an unknown flag.
func (p *program) parseFlags() error {
	flags, sources := flag.NewFlagSet(filepath.Base(os.Args[0]), flag.ExitOnError), map[string]string{}
	flags.Func("port", "read a port from another file, - or tcp://HOST:PORT (`NAME=SOURCE`)", func(value string) error {
		name, source, _ := strings.Cut(value, "=")
		sources[name] = source
		return nil
	})
	badRows := flags.String("bad-rows", "", "set faulty rows aside in this `FILE` and carry on")
	flags.StringVar(&p.orbpipe, "orbpipe", "orbpipe", "the `PROGRAM` that runs commands such as iod")
	verbose := flags.Bool("v", false, "log the addresses that are listened at, and each sender")
	_ = flags.Parse(os.Args[1:])
	if flags.NArg() > 0 {
		return pipe.Usagef("name a file with --port NAME=FILE")
	}
	if !*verbose {
		slog.SetLogLoggerLevel(slog.LevelWarn)
	}
	if err := p.network.Redirect(sources); err != nil || *badRows == "" {
		return err
	}
	sink, err := p.sink(network.Endpoint{File: *badRows})
	p.badRows = &sharedSink{sink: sink}
	return err
}

// graph builds a stage, and starts the commands that it feeds. Source gives the input of a port that is no socket.
func (p *program) graph(stage *network.Stage, source func(*network.Port) pipe.Source) (*pipe.Graph, error) {
	graph := new(pipe.Graph)
	paths := machine.Add(graph, stage, machine.AddSources(graph, stage, source), p.functions)
	for i, exit := range stage.Exits {
		var sink pipe.Sink
		var err error
		if exit.Command != nil {
			sink, err = p.startCommand(exit)
		} else {
			sink, err = p.sink(*exit.Target)
		}
		if err != nil {
			return nil, err
		}
		graph.Sink("", sink, paths.Output(i))
	}
	if p.badRows != nil {
		graph.Sink("", p.badRows, graph.Rejects())
	}
	return graph, nil
}

func (p *program) run(ctx context.Context, graph *pipe.Graph) {
	summary, err := graph.Run(ctx, pipe.Options{Log: slog.Default()})
	if summary.RowsSetAside+summary.InputsSetAside > 0 {
		p.setAside.Store(true)
	}
	p.fail(err)
}

// fail stops the program if err is not nil. It keeps the first failure, as later ones mostly follow from that.
func (p *program) fail(err error) {
	if err != nil {
		p.cancel(err)
		p.stop()
	}
}

func (p *program) err() error { return context.Cause(p.failed) }

// readsSockets tells whether faulty rows are left out even without --bad-rows, so that one sender cannot end the run.
func (p *program) readsSockets() bool {
	return slices.ContainsFunc(p.network.Ports(), func(port *network.Port) bool { return port.Address != "" })
}
