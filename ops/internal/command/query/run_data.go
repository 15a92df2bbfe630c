package query

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// dataSource reads a table's file: in STREAM's format if its first line lists types, and otherwise in any of ours.
type dataSource struct {
	table *table
	other *input.Files
}

var typesLine = regexp.MustCompile(`^\s*i(\s*,\s*([ifdb]|c\d+))+\s*$`)

const longestLine = 1 << 20

func (d *dataSource) Traits() pipe.Traits { return d.other.Traits() }

func (d *dataSource) Run(ctx context.Context, feed *pipe.Feed) error {
	path, file := d.other.Paths[0], os.Stdin
	if path != input.Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return d.other.Run(ctx, feed) // it words the fault
		}
		defer func() { _ = file.Close() }() // it was only read
	}
	text, live := bufio.NewReaderSize(decoded(file), longestLine), d.Traits().Live
	first, _ := text.ReadSlice('\n') // a fault shows again on the next read
	var reader formats.Reader
	var err error
	switch {
	case typesLine.Match(first):
		reader, err = newDataReader(d.table, first, dataReader{text: text, live: live, feed: feed, place: pipe.Place{File: path, Line: 1}})
	case !live && path != input.Stdin:
		return d.other.Run(ctx, feed)
	default:
		origin := input.FeedOrigin(feed, d.other.Options)
		origin.Name, origin.Live = path, live
		reader, err = formats.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(first)), text), origin)
	}
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	if err := feed.Open(reader.Schema(), pipe.Place{File: path, Line: 1}); err != nil {
		return err
	}
	return input.Copy(feed, reader, feed.Mark)
}

// dataReader reads lines of a tick, then for a relation a sign, then the table's columns.
type dataReader struct {
	text   *bufio.Reader
	live   bool
	feed   *pipe.Feed
	place  pipe.Place
	schema pipe.Schema
}

func newDataReader(t *table, types []byte, r dataReader) (*dataReader, error) {
	// The columns stay untyped until declare has checked their cells.
	r.schema = pipe.Schema{Clock: pipe.Seconds, Relation: t.relation}
	for _, column := range t.columns {
		r.schema.Columns = append(r.schema.Columns, pipe.Column{Name: column.Name})
	}
	wanted, what := len(t.columns)+1, "a tick"
	if t.relation {
		wanted, what = wanted+1, "a tick, a sign"
	}
	if listed := bytes.Count(types, []byte(",")) + 1; listed != wanted {
		return nil, &pipe.DataError{Place: r.place, Cause: fmt.Errorf("it lists %d types, but %s needs %d: %s and its columns", listed, t.name.Text, wanted, what)}
	}
	return &r, nil
}

func (r *dataReader) Schema() pipe.Schema { return r.schema }

func (r *dataReader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for !batch.Full() && (batch.Len() == 0 || !r.wouldWait()) {
		line, err := r.text.ReadSlice('\n')
		if r.place.Line++; errors.Is(err, bufio.ErrBufferFull) {
			return pipe.Mark{}, &pipe.DataError{Place: r.place, Cause: errors.New("the line is longer than the limit of 1 MiB")}
		}
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			if cause := r.add(batch, line); cause != nil {
				batch.DropPending()
				err = cmp.Or(r.feed.Reject(line, &pipe.DataError{Place: r.place, Cause: cause}), err)
			}
		}
		if err != nil {
			return pipe.Mark{}, err
		}
	}
	return pipe.Mark{}, nil
}

func (r *dataReader) wouldWait() bool {
	if !r.live {
		return false
	}
	buffered, _ := r.text.Peek(r.text.Buffered())
	return bytes.IndexByte(buffered, '\n') < 0
}

func (r *dataReader) add(batch *pipe.Batch, line []byte) error {
	more := true
	next := func() (cell []byte) {
		cell, line, more = bytes.Cut(line, []byte(","))
		return bytes.TrimSpace(cell)
	}
	tick := next()
	t, err := pipe.Seconds.Parse(tick)
	if err != nil || t < 0 || bytes.ContainsAny(tick, ".eE") {
		return fmt.Errorf("%.60q is not a tick: a whole number from 0", tick)
	}
	stamp := pipe.Stamp{Time: t, Place: r.place}
	if r.schema.Relation {
		sign := next()
		if stamp.Retract = string(sign) == "-"; !stamp.Retract && string(sign) != "+" {
			return fmt.Errorf("%.60q is not a sign: + or -", sign)
		}
	}
	count := 0
	for ; more; count++ {
		batch.Append(next())
	}
	if count != len(r.schema.Columns) {
		return fmt.Errorf("the line has %d values where the table has %d columns", count, len(r.schema.Columns))
	}
	batch.EndRow(stamp)
	return nil
}
