package stream

import (
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type socketSinkOptions struct {
	Marks bool            `help:"Send the marks too, for another orbpipe to read."`
	Retry *stage.Duration `placeholder:"D" help:"Fail after trying this long to connect (default: 1min, or keep trying in an unattended run)."`
}

// patience gives how long to try to connect, which is negative for no end.
func (o socketSinkOptions) patience(plan *stage.Plan) time.Duration {
	switch {
	case o.Retry != nil:
		return o.Retry.Duration
	case plan.Unattended:
		return -1
	default:
		return time.Minute
	}
}

func (o *sinkOptions) newSocket(plan *stage.Plan) (pipe.Sink, error) {
	address, err := socket.Address(o.Target)
	if err != nil {
		return nil, err
	}
	if err := formats.CheckWriter("", o.WriteOptions); err != nil {
		return nil, err
	}
	if formats.CheckAppender("", o.WriteOptions) != nil || formats.IsPacked("", o.WriteOptions) || o.Socket.Marks && o.Format != "" && o.Format != "csv" {
		return nil, pipe.Usagef("a socket takes an unpacked format of one row a line, such as csv or jsonl, and --marks only csv")
	}
	return &socket.Sink{Address: address, Patience: o.Socket.patience(plan), Marks: o.Socket.Marks, Options: o.WriteOptions, Log: plan.Log}, nil
}
