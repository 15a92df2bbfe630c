package jetstream

import (
	"context"
	"fmt"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/socket/tcp"
	"orbpipe/pipe"
)

// Reader reads all of a stream from its start, in the order in which it was stored. It makes no consumer on the
// servers.
type Reader struct {
	Link
	// Once ends the source after the messages that were there when it started.
	Once bool
	// Seamless makes one input of all the messages, so that their rows can be put in order.
	Seamless bool
	Options  formats.ReadOptions
}

const pollInterval = 100 * time.Millisecond

// Traits implements pipe.Source.
func (r *Reader) Traits() pipe.Traits { return pipe.Traits{Live: !r.Once, Stoppable: !r.Once} }

// Run implements pipe.Source.
func (r *Reader) Run(ctx context.Context, feed *pipe.Feed) error {
	err := r.read(ctx, feed)
	if ctx.Err() != nil && !r.Once {
		return nil
	}
	return err
}

func (r *Reader) read(ctx context.Context, feed *pipe.Feed) error {
	c, err := connect(ctx, r.Link)
	if err != nil {
		return err
	}
	defer c.conn.Close()
	if err := c.await(ctx, !r.Once); err != nil {
		return err
	}
	subjects, last := c.subject("rows", ">"), c.stream.CachedInfo().State.LastSeq
	if r.Failed {
		subjects = c.subject("failed", ">")
	} else if r.Sequence != 0 {
		last = r.Sequence
	}
	reached := pipe.NoTime
	for from := max(1, r.Sequence); !r.Once || from <= last; {
		m, err := c.next(ctx, subjects, from)
		switch {
		case err != nil:
			return err
		case r.Sequence != 0 && (m == nil || m.sequence != r.Sequence):
			return fmt.Errorf("%s has no rows under the number %d", r.Address, r.Sequence)
		case r.Once && (m == nil || m.sequence > last):
			return nil
		case m == nil:
			tcp.Sleep(ctx, pollInterval)
			continue
		}
		if err := c.reassemble(ctx, m); err != nil {
			return err
		}
		if err := r.pass(m, feed, &reached); err != nil {
			return err
		}
		from = m.sequence + 1
	}
	return nil
}

func (r *Reader) pass(m *message, feed *pipe.Feed, reached *pipe.Time) error {
	if m.fault != nil {
		feed.Log().Warn(m.fault.Error() + "; the message is left out")
		feed.SetAside()
		return nil
	}
	mark, err := m.send(feed, r.Options, nil)
	if err == nil && !r.Seamless && !m.isLoose() && !m.isTimeMark() {
		err = feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: m.input("").Name}, Quiet: !r.IsWhole()})
	}
	// Every partition has a copy of each time mark, so only new ones are passed on. A seamless reader passes none,
	// since it reads several writers and a mark speaks for only one.
	if err != nil || mark.Kind == pipe.NoMark || mark.Time <= *reached || r.Seamless {
		return err
	}
	*reached = mark.Time
	return feed.Mark(mark)
}
