package standalone

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"orbpipe/formats"
	"orbpipe/ops/internal/network"
	"orbpipe/pipe"
)

// command is an orbpipe process. It is a sink of the stage before it, and the source of any stage after it.
type command struct {
	stream  // to its standard input
	program *program
	clock   pipe.Clock // of the time marks that it is sent
	name    string
	results io.ReadCloser // nil if no stage follows
	wait    func() error  // for the process to exit
	ended   chan struct{} // closed once the process and the stages after it have ended
}

func (p *program) startCommand(exit *network.Exit) (_ *command, err error) {
	p.outputs++
	c := &command{program: p, clock: exit.Type.Wire().Clock, name: exit.Command[0], ended: make(chan struct{})}
	args := slices.Clone(exit.Command)
	if exit.Target != nil {
		args = slices.Concat(args, []string{"then"}, exit.Target.SinkCommand(p.network.Endless()))
	}
	if p.readsSockets() || p.badRows != nil {
		args = slices.Insert(args, 1, "--bad-rows=/dev/stderr")
	}
	child := exec.Command(p.orbpipe, args...)
	// In a process group of its own it misses a terminal's interrupt, and ends when its input does.
	child.Stderr, child.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	c.wait = sync.OnceValue(func() error { return c.outcome(child) })
	input, toInput, err := os.Pipe()
	child.Stdin, c.file = input, toInput
	var next *pipe.Graph
	if exit.Results != nil && err == nil {
		c.results, err = child.StdoutPipe()
	} else if slices.Contains(args, "sink") {
		child.Stdout = os.Stdout
	}
	if exit.Results != nil && err == nil {
		next, err = p.graph(exit.Results, func(*network.Port) pipe.Source { return c })
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(child.Start(), input.Close()); err != nil {
		return nil, fmt.Errorf("%s needs orbpipe, on the PATH or named with --orbpipe: %w", c.name, err)
	}
	go c.follow(next)
	return c, nil
}

// outcome waits for the process to exit.
func (c *command) outcome(child *exec.Cmd) error {
	err := child.Wait()
	if child.ProcessState.ExitCode() == statusSetAside {
		c.program.setAside.Store(true)
	} else if err != nil {
		return fmt.Errorf("orbpipe %s: %w", c.name, err)
	}
	return nil
}

// follow runs the stage after the command, if there is one. No signal stops that: it ends with the results.
func (c *command) follow(next *pipe.Graph) {
	defer close(c.ended)
	if next != nil {
		c.program.run(context.Background(), next)
		_ = c.results.Close() // after a failure, so that the process does not wait for a reader
	}
	c.program.fail(c.wait())
}

func (c *command) Traits() pipe.Traits {
	return pipe.Traits{Live: true, Shared: c.program.readsSockets()}
}

func (c *command) Run(_ context.Context, feed *pipe.Feed) error {
	if err := readCSV(feed, c.results, c.name, true); err != nil {
		return err
	}
	return c.wait()
}

func (c *command) Open(schema pipe.Schema) error {
	c.writer, c.clock = formats.NewWire(&c.pending, schema), cmp.Or(c.clock, schema.Clock)
	return c.writer.Flush()
}

func (c *command) Mark(mark pipe.Mark) error {
	if c.writer != nil {
		c.pending.Write(formats.AppendMark(nil, mark, c.clock))
	}
	return nil
}

// Commit comes only at the end of the run. It waits for the command, so that no file is replaced if that fails.
func (c *command) Commit() error {
	c.program.fail(cmp.Or(c.Flush(), c.file.Close()))
	<-c.ended
	return c.program.err()
}

// Close tells the command of a failure, so that it does not take a part of its input for the whole.
func (c *command) Close(failure error) error {
	if failure == nil {
		return nil
	}
	c.program.fail(failure)
	c.pending.Write(formats.AppendFailure(nil, failure))
	return c.Commit()
}
