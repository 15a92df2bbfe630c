package edge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"orbpipe/ops/internal/io/socket/tcp"
)

func isEnd(err error) bool { return errors.Is(err, io.EOF) }

// receive sends the port's chunks, in a goroutine of its own.
func (p *Port) receive(ctx context.Context) {
	var err error
	switch {
	case p.Address != "" && !p.Connect:
		err = p.listen(ctx)
	case p.Address != "":
		p.connect(ctx)
	case p.File == "":
		p.copyFrom(os.Stdin, "standard input", nil)
	default:
		var file *os.File
		if file, err = os.Open(p.File); err == nil {
			p.copyFrom(file, p.File, nil)
			err = file.Close()
		}
	}
	p.chunks <- chunk{port: p, err: err}
}

// copyFrom passes on one input. It waits while the stage is behind.
func (p *Port) copyFrom(r io.Reader, name string, hangUp func()) {
	from := &sender{name: name, hangUp: hangUp}
	for {
		var buffer []byte
		select {
		case buffer = <-p.spare:
		default:
			buffer = make([]byte, chunkBytes)
		}
		n, err := r.Read(buffer)
		p.chunks <- chunk{p, from, buffer[:n], err}
		if err != nil {
			return
		}
	}
}

func (p *Port) copyConnection(ctx context.Context, conn net.Conn) {
	hangUp := func() { _ = conn.Close() } // it was only read
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	p.copyFrom(conn, "tcp://"+conn.RemoteAddr().String(), hangUp)
}

func (p *Port) listen(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", p.Address)
	if err != nil {
		return err
	}
	program := p.stage.program
	if program.verbose {
		program.log.Printf("listening port=%s url=tcp://%s", p.Name, listener.Addr())
	}
	tcp.Serve(ctx, listener, p.Once, program.warn, func(conn net.Conn) { p.copyConnection(ctx, conn) })
	return nil
}

func (p *Port) connect(ctx context.Context) {
	for ctx.Err() == nil {
		conn, err := p.stage.program.dial(ctx, p.Address)
		if err != nil {
			return
		}
		start := time.Now()
		if p.copyConnection(ctx, conn); p.Once {
			return
		}
		tcp.Sleep(ctx, tcp.LongestPause-time.Since(start))
	}
}

// dial tries once, and then until it connects or the context is done.
func (p *Program) dial(ctx context.Context, address string) (net.Conn, error) {
	for wait := tcp.FirstPause; ; wait = min(2*wait, tcp.LongestPause) {
		conn, err := net.DialTimeout("tcp", address, tcp.DialTimeout)
		if err == nil {
			return conn, nil
		}
		if wait < tcp.LongestPause && 2*wait >= tcp.LongestPause {
			p.log.Printf("warning: cannot reach tcp://%s, and still trying: %v", address, err)
		}
		if tcp.Sleep(ctx, wait); ctx.Err() != nil {
			return nil, fmt.Errorf("cannot reach tcp://%s: %w", address, err)
		}
	}
}
