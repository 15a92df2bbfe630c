package stream

import (
	"cmp"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type socketSinkOptions struct {
	Marks bool            `help:"Send the marks too, for another orbpipe to read."`
	Retry *stage.Duration `placeholder:"D" help:"Fail after trying this long to connect (default: 1min; unattended, never)."`
}

// patience gives how long to try to connect. Without --retry, a run that stays never gives up.
func patience(retry *stage.Duration, stays bool) time.Duration {
	if stays {
		return durationOr(retry, socket.Forever)
	}
	return durationOr(retry, time.Minute)
}

// durationOr gives the value of an optional flag, or else its default.
func durationOr(flag *stage.Duration, otherwise time.Duration) time.Duration {
	return cmp.Or(flag, &stage.Duration{Duration: otherwise}).Duration
}

func (o *sinkOptions) newSocket(plan *stage.Plan) (pipe.Sink, error) {
	address, err := socket.Address(o.Target)
	if err != nil {
		return nil, err
	}
	if err := formats.CheckWriter("", o.WriteOptions); err != nil {
		return nil, err
	}
	byLines := formats.CheckAppender("", o.WriteOptions) == nil && !formats.IsPacked("", o.WriteOptions)
	if !byLines || o.Socket.Marks && o.Format != "" && o.Format != "csv" {
		return nil, pipe.Usagef("a socket takes an unpacked format of one row a line, such as csv or jsonl, " +
			"and --marks only csv")
	}
	return &socket.Sink{
		Address: address, Patience: patience(o.Socket.Retry, plan.Unattended),
		Marks: o.Socket.Marks, Options: o.WriteOptions, Log: plan.Log,
	}, nil
}
