package stream

import (
	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type socketSourceOptions struct {
	Listen bool            `help:"Listen at tcp://HOST:PORT, for any number of senders, in place of connecting to it."`
	Once   bool            `help:"Do not stay: end with the first connection, or with what a NATS stream holds."`
	Retry  *stage.Duration `placeholder:"D" help:"Fail after trying this long to connect (default: keep trying)."`
}

func (o *sourceOptions) newSocket(plan *stage.Plan) (pipe.Source, error) {
	if len(o.Files) != 1 || o.Follow || o.Merge || o.Sort || o.Folder.unattended() {
		return nil, pipe.Usagef("a socket is read alone, and without --follow, --merge, --sort or the flags for folders")
	}
	address, err := socket.Address(o.Files[0])
	if err != nil {
		return nil, err
	}
	plan.Unattended = !o.Socket.Once
	return &socket.Source{
		Address: address, Patience: durationOr(o.Socket.Retry, socket.Forever),
		Listen: o.Socket.Listen, Once: o.Socket.Once, Options: o.ReadOptions,
	}, nil
}
