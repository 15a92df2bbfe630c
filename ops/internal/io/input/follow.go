package input

import (
	"context"
	"errors"
	"io"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Follow is the source of a file of lines that grows. It reads from the start, and goes on with
// the new file when this one is rotated or truncated.
type Follow struct {
	Path    string
	Options formats.ReadOptions
}

// Traits implements pipe.Source.
func (*Follow) Traits() pipe.Traits { return pipe.Traits{Live: true, Stoppable: true} }

// Run implements pipe.Source.
func (f *Follow) Run(ctx context.Context, feed *pipe.Feed) error {
	clock := LiveClock{Backlog: true}
	lines := NewTail(ctx, f.Path, feed.Warn, func() error { return clock.Tick(feed) })
	defer lines.Close()
	origin := FeedOrigin(feed, f.Options)
	origin.Name, origin.Live = f.Path, true
	var schema *pipe.Schema
	for ctx.Err() == nil {
		lines.Restart()
		reader, err := formats.NewReader(lines, origin)
		if errors.Is(err, io.EOF) {
			continue
		} else if err != nil {
			return err
		}
		// Rotation does not end the input, since a tracklet may span both files. A change of columns must end it.
		if schema != nil && !schema.Equal(reader.Schema()) {
			if err := feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: f.Path}}); err != nil {
				return err
			}
		}
		schema = new(reader.Schema())
		if err := feed.Open(*schema, pipe.Place{File: f.Path}); err != nil {
			return err
		}
		if err := Copy(feed, Observe(reader, clock.Arrive), feed.Mark); err != nil {
			return err
		}
		feed.Log().Info("read", "file", f.Path)
	}
	return nil
}
