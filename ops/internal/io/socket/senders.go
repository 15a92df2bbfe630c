package socket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/socket/tcp"
	"orbpipe/pipe"
)

// Senders interleaves inputs that are read at the same time into the feed of a Shared source.
type Senders struct {
	mutex  sync.Mutex // held while the feed is used, so a slow graph holds every sender back
	feed   *pipe.Feed
	count  int
	active int     // senders that are in the middle of an input
	latest *sender // whose schema the feed has
	marked time.Time
	heard  time.Time // when the last tuples were passed on
}

// NewSenders takes over a feed.
func NewSenders(feed *pipe.Feed) *Senders { return &Senders{feed: feed} }

type sender struct {
	number int
	name   string
	schema pipe.Schema
	active bool
	clock  input.LiveClock
	marks  bool // it sends time marks of its own
}

// markInterval spaces the time marks made from a sender's own timestamps.
const markInterval = 100 * time.Millisecond

// minQuietTime is how long all senders must pause before time runs on by the wall clock.
const minQuietTime = time.Second

// KeepTime sends time marks while the feed is quiet, so that windows expire. They run on from the timestamps of the
// sender last heard. It returns when the context is done.
func (s *Senders) KeepTime(ctx context.Context) {
	for ctx.Err() == nil && s.tick() == nil {
		tcp.Sleep(ctx, markInterval)
	}
}

func (s *Senders) tick() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	from := s.latest
	if from == nil {
		return nil
	}
	mark, due := from.clock.Due(time.Now())
	if !due || from.marks && from.active || time.Since(s.heard) < minQuietTime {
		return nil
	}
	mark.Sender = from.number
	return s.feed.Mark(mark)
}

// Read passes on one sender's stream. An error is that sender's alone, unless the run has failed.
func (s *Senders) Read(r io.Reader, name string, options formats.ReadOptions) error {
	return pipe.Guard(func() error {
		origin := formats.Origin{
			Name: name, Live: true, EndsLines: true, Options: options, Reject: s.reject, Warn: s.feed.Warn,
		}
		reader, err := formats.NewReader(r, origin)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// A first line of rubbish would otherwise pass for a header, and fix the columns of the output.
		if reader.Schema().Clock == pipe.NoClock {
			return &pipe.DataError{Place: pipe.Place{File: name}, Cause: pipe.ErrNoTimestamp}
		}
		from := &sender{name: name, schema: reader.Schema()}
		var batch pipe.Batch
		for {
			batch.Reset()
			mark, readErr := reader.Read(&batch)
			if readErr != nil {
				mark = pipe.Mark{Kind: pipe.EndMark}
			}
			err := cmp.Or(s.pass(from, &batch, mark), readErr)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
}

func (s *Senders) reject(record []byte, fault *pipe.DataError) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.feed.Reject(record, fault)
}

// pass sends tuples, and the mark after them. A mark applies to the whole stream, so one sender's mark is passed on
// only while no other sender is in the middle of an input.
func (s *Senders) pass(from *sender, batch *pipe.Batch, mark pipe.Mark) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	from.marks = from.marks || mark.Kind == pipe.TimeMark
	if batch.Len() > 0 {
		if err := s.send(from, batch); err != nil {
			return err
		}
		last := batch.Stamp(batch.Len() - 1).Time
		if mark.Kind == pipe.NoMark && last != pipe.NoTime && time.Since(s.marked) >= markInterval {
			mark = pipe.Mark{Kind: pipe.TimeMark, Time: last}
		}
	}
	switch {
	case mark.Kind == pipe.EndMark && from.active:
		from.active, s.active = false, s.active-1
		// An input that its sender does not name is named by the time, so that no two share a name.
		now := time.Now().UTC().Format("20060102T150405.000000")
		ended := &pipe.Input{Name: fmt.Sprintf("tcp-%s-%d", now, from.number), Sender: from.number}
		if mark.Input != nil {
			ended.Name = mark.Input.Name
		}
		return s.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: ended, Quiet: s.active > 0})
	case mark.Kind == pipe.TimeMark && (s.active == 0 || s.active == 1 && from.active):
		s.marked = time.Now()
		return s.feed.Mark(mark)
	default:
		return nil
	}
}

func (s *Senders) send(from *sender, batch *pipe.Batch) error {
	if !from.active {
		s.count++
		from.number, from.active, s.active = s.count, true, s.active+1
	}
	if s.latest != from {
		s.latest = from
		if err := s.feed.Open(from.schema, pipe.Place{File: from.name}); err != nil {
			return err
		}
	}
	out := s.feed.Batch()
	out.AppendRows(batch, 0, batch.Len())
	for i := range out.Len() {
		stamp := out.Stamp(i)
		stamp.Place.Sender = from.number
		out.SetStamp(i, stamp)
	}
	err := s.feed.Send(out)
	s.heard = time.Now() // after any wait for the graph, which is not the sender's silence
	return cmp.Or(err, from.clock.Arrive(batch))
}
