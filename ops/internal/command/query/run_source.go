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

// tableSource reads a table's file. That is in STREAM's format if its first line lists types, and else in any other.
type tableSource struct {
	table *scriptTable
	other *input.Files
}

var typesLine = regexp.MustCompile(`^\s*i(\s*,\s*([ifdb]|c\d+))+\s*$`)

const maxLineBytes = 1 << 20

func (d *tableSource) Traits() pipe.Traits { return d.other.Traits() }

func (d *tableSource) Run(ctx context.Context, feed *pipe.Feed) error {
	path, file := d.other.Paths[0], os.Stdin
	if path != input.Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return d.other.Run(ctx, feed) // for its usual error message
		}
		defer func() { _ = file.Close() }() // it was only read
	}
	// Decode the first line to see the format, and keep its raw bytes, since the file may be packed or binary.
	var seen bytes.Buffer
	from := input.Bytes(file, d.other.Host)
	text, err := formats.Text(io.TeeReader(from, &seen), d.other.Options.Encoding)
	if err != nil {
		return err
	}
	first, _ := bufio.NewReader(io.LimitReader(text, maxLineBytes)).ReadBytes('\n') // a fault recurs on the next read
	raw := io.MultiReader(&seen, from)
	origin := input.FeedOrigin(feed, d.other.Options)
	origin.Name, origin.Live = path, d.Traits().Live
	var reader formats.Reader
	switch {
	case typesLine.Match(first):
		reader, err = newStreamFormatReader(raw, origin, d.table)
	case !origin.Live && path != input.Stdin:
		return d.other.Run(ctx, feed)
	default:
		reader, err = formats.NewReader(raw, origin)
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

// streamFormatReader reads STREAM's data format. Each line has a tick, then for a relation a sign, then the table's
// columns.
type streamFormatReader struct {
	text   *bufio.Reader
	origin formats.Origin
	place  pipe.Place
	schema pipe.Schema
}

func newStreamFormatReader(raw io.Reader, origin formats.Origin, t *scriptTable) (*streamFormatReader, error) {
	text, err := formats.Text(raw, origin.Options.Encoding)
	if err != nil {
		return nil, err
	}
	r := streamFormatReader{text: bufio.NewReaderSize(text, maxLineBytes), origin: origin}
	r.place = pipe.Place{File: origin.Name, Line: 1}
	types, _ := r.text.ReadSlice('\n') // the caller has read this line once already
	// The columns stay untyped until tableTypes has checked their cells.
	r.schema = pipe.Schema{Clock: pipe.Seconds, Relation: t.relation}
	for _, column := range t.columns {
		r.schema.Columns = append(r.schema.Columns, pipe.Column{Name: column.Name})
	}
	wanted, what := len(t.columns)+1, "a tick"
	if t.relation {
		wanted, what = wanted+1, "a tick, a sign"
	}
	if listed := bytes.Count(types, []byte(",")) + 1; listed != wanted {
		cause := fmt.Errorf("it lists %d types, but %s needs %d: %s and its columns", listed, t.name.Text, wanted, what)
		return nil, &pipe.DataError{Place: r.place, Cause: cause}
	}
	return &r, nil
}

func (r *streamFormatReader) Schema() pipe.Schema { return r.schema }

func (r *streamFormatReader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for !batch.Full() && (batch.Len() == 0 || !r.wouldWait()) {
		line, err := r.text.ReadSlice('\n')
		r.place.Line++
		if errors.Is(err, bufio.ErrBufferFull) {
			cause := errors.New("the line is longer than the limit of 1 MiB")
			return pipe.Mark{}, &pipe.DataError{Place: r.place, Cause: cause}
		} else if err != nil && !errors.Is(err, io.EOF) {
			return pipe.Mark{}, fmt.Errorf("%s: %w", r.place.File, err)
		}
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			if cause := r.add(batch, line); cause != nil {
				batch.DropPending()
				err = cmp.Or(r.origin.Reject(line, &pipe.DataError{Place: r.place, Cause: cause}), err)
			}
		}
		if err != nil {
			return pipe.Mark{}, err
		}
	}
	return pipe.Mark{}, nil
}

func (r *streamFormatReader) wouldWait() bool {
	if !r.origin.Live {
		return false
	}
	buffered, _ := r.text.Peek(r.text.Buffered())
	return bytes.IndexByte(buffered, '\n') < 0
}

func (r *streamFormatReader) add(batch *pipe.Batch, line []byte) error {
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
