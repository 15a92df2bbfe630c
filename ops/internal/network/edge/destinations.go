package edge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"orbpipe/ops/internal/io/socket/tcp"
)

func (p *Program) destination(o *Output) (destination, error) {
	switch {
	case o.Command != nil:
		return p.startCommand(o)
	case o.Target.Address != "":
		return &peer{program: p, address: o.Target.Address}, nil
	case o.Target.File == "":
		return &stream{to: os.Stdout}, nil
	}
	name := o.Target.File
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		device, err := os.OpenFile(name, os.O_WRONLY, 0)
		return &stream{to: device}, err
	}
	if p.endless {
		added, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
		return &appender{file: added}, err
	}
	if linked, err := filepath.EvalSymlinks(name); err == nil {
		name = linked
	}
	temporary := filepath.Join(filepath.Dir(name), fmt.Sprintf(".%s.%d.tmp", filepath.Base(name), os.Getpid()))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if info, statErr := os.Stat(name); err == nil && statErr == nil {
		err = file.Chmod(info.Mode().Perm())
	}
	return &replacement{stream{to: file}, name}, err
}

// stream is written as it goes.
type stream struct {
	to    *os.File
	begun bool
}

func (s *stream) write(rows []byte) error {
	s.begun = true
	_, err := s.to.Write(rows)
	return err
}

func (*stream) close(failure error) error { return failure }

// replacement takes the place of a file once all is written.
type replacement struct {
	stream
	name string
}

func (r *replacement) close(failure error) error {
	if err := cmp.Or(failure, r.to.Sync(), r.to.Close()); err != nil || !r.begun {
		return cmp.Or(err, os.Remove(r.to.Name()))
	}
	return os.Rename(r.to.Name(), r.name)
}

// appender adds to a file that has the same header, or none yet.
type appender struct {
	file  *os.File
	begun bool
}

func (a *appender) write(rows []byte) error {
	if info, err := a.file.Stat(); err != nil {
		return err
	} else if !a.begun && info.Size() > 0 {
		header := headerOf(rows)
		found, last := make([]byte, len(header)), []byte{0}
		_, headErr := a.file.ReadAt(found, 0)
		if _, err := a.file.ReadAt(last, info.Size()-1); cmp.Or(headErr, err) != nil || !bytes.Equal(found, header) || last[0] != '\n' {
			return fmt.Errorf("%s has other columns, or ends in the middle of a row, so nothing can be added to it", a.file.Name())
		}
		rows = rows[len(header):]
	}
	a.begun = true
	_, err := a.file.Write(rows)
	return err
}

func (a *appender) close(failure error) error { return cmp.Or(failure, a.file.Sync(), a.file.Close()) }

func headerOf(rows []byte) []byte { return rows[:new(Record).split(rows, false)] }

// peer listens at an address. When the connection is lost another is made, which gets the header again.
type peer struct {
	program *Program
	address string
	header  []byte
	conn    net.Conn
}

func (p *peer) write(rows []byte) error {
	if p.header == nil {
		p.header = bytes.Clone(headerOf(rows))
		rows = rows[len(p.header):]
	}
	if p.conn != nil && p.send(rows) == nil {
		return nil
	}
	ctx := p.program.ctx
	if !p.program.endless {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Minute)
		defer cancel()
	}
	for {
		var err error
		if p.conn, err = p.program.dial(ctx, p.address); err != nil {
			return err
		}
		if err = p.send(slices.Concat(p.header, rows)); err == nil || ctx.Err() != nil {
			return err
		}
		tcp.Sleep(ctx, tcp.LongestPause)
	}
}

func (p *peer) send(rows []byte) error {
	for {
		// The deadline only lets a program that is stopping give up on a peer that has stalled.
		n, err := 0, p.conn.SetWriteDeadline(time.Now().Add(tcp.DialTimeout))
		if err == nil {
			n, err = p.conn.Write(rows)
		}
		if rows = rows[n:]; err == nil {
			return nil
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || p.program.ctx.Err() != nil {
			p.program.log.Printf("warning: the connection to tcp://%s was lost, perhaps with rows on their way", p.address)
			conn := p.conn
			p.conn = nil
			return cmp.Or(err, conn.Close())
		}
	}
}

// close resets the connection after a failure, so that the peer does not take a part for the whole.
func (p *peer) close(failure error) error {
	if p.conn == nil {
		return failure
	}
	if conn, ok := p.conn.(*net.TCPConn); ok && failure != nil {
		return cmp.Or(failure, conn.SetLinger(0), conn.Close())
	}
	return cmp.Or(failure, p.conn.Close())
}

// command is an orbpipe that reads the items.
type command struct {
	program *Program
	input   io.WriteCloser
	ended   chan error
}

func (p *Program) startCommand(o *Output) (destination, error) {
	args := slices.Clone(o.Command)
	if o.Target != nil {
		args = slices.Concat(args, []string{"then"}, o.Target.Sink(p.endless))
	}
	if p.lenient || p.badRows != nil {
		args = slices.Insert(args, 1, "--bad-rows=/dev/stderr")
	}
	child := exec.Command(p.orbpipe, args...)
	// A terminal's interrupt is for this program, which then ends the command's input.
	child.Stderr, child.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	input, err := child.StdinPipe()
	var results io.ReadCloser
	if o.Results != nil && err == nil {
		results, err = child.StdoutPipe()
	} else if o.Target != nil || slices.Contains(args, "sink") {
		child.Stdout = os.Stdout
	}
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("%s needs orbpipe, on the PATH or named with --orbpipe: %w", args[0], err)
	}
	c := &command{p, input, make(chan error, 1)}
	go c.wait(child, o.Results, results)
	return c, nil
}

func (c *command) wait(child *exec.Cmd, port *Port, results io.ReadCloser) {
	if port != nil {
		port.copyFrom(results, port.Name, func() { _ = results.Close() }) // it was only read
	}
	err := child.Wait()
	if child.ProcessState.ExitCode() == statusSetAside {
		c.program.setAside.Add(1)
		err = nil
	} else if err != nil {
		err = fmt.Errorf("orbpipe %s: %w", child.Args[1], err)
		c.program.fail(err)
	}
	if c.ended <- err; port != nil {
		port.chunks <- chunk{port: port, err: err}
	}
}

func (c *command) write(rows []byte) error {
	_, err := c.input.Write(rows)
	if err != nil {
		return fmt.Errorf("a command has ended early: %w", err)
	}
	return nil
}

func (c *command) close(failure error) error {
	_ = c.input.Close() // it is closed already if the command has ended
	return cmp.Or(failure, <-c.ended)
}
