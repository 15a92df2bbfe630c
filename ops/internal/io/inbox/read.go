package inbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// repeatedSuffix follows the name of a file in the places of rows that were read before it grew.
const repeatedSuffix = " (read before)"

// read sends a file's tuples. A file is one input whatever it holds, so its own marks are left out.
func (r *run) read(ctx context.Context, h *handled) error {
	if h.version.size == 0 {
		return errEmpty
	}
	file, err := os.Open(r.path(h.name))
	if err != nil {
		return fmt.Errorf("%s: %w", r.path(h.name), errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }() // it was only read
	origin := input.FeedOrigin(r.feed, r.Options)
	origin.Name = file.Name()
	old := readOld(file, h.old.length, origin)
	origin.Reject = func(record []byte, fault *pipe.DataError) error {
		if old.faulty[faultyRow{fault.Place.Line, string(record)}] {
			return nil
		}
		return r.feed.Reject(record, fault)
	}
	var text io.Reader = file
	if h.partial {
		text = io.NewSectionReader(file, 0, h.content.length)
	}
	reader, err := formats.NewReader(text, origin)
	if errors.Is(err, io.EOF) {
		return errEmpty
	} else if err != nil {
		return err
	}
	if h.old.length > 0 {
		reader = input.Observe(reader, func(batch *pipe.Batch) error { return old.mark(batch, r.feed.Warn) })
		if err := r.feed.Begin(pipe.Opening{Repeated: old.place, Replaces: r.replacesOutputs()}); err != nil {
			return err
		}
	}
	if err := r.feed.Open(reader.Schema(), pipe.Place{File: origin.Name}); err != nil {
		return err
	}
	return r.send(ctx, h, reader)
}

func (r *run) send(ctx context.Context, h *handled, reader formats.Reader) error {
	if r.Sort {
		sorter := input.NewSorter(reader.Schema(), r.feed.Reject)
		defer sorter.Close()
		if err := sorter.Add(input.Observe(reader, func(*pipe.Batch) error { return ctx.Err() })); err != nil {
			return err
		}
		reader = sorter.Sorted()
	}
	if r.chain.Remembers {
		reader = h.horizon.Guard(reader, r.feed.Reject)
	}
	reader = input.Observe(reader, func(batch *pipe.Batch) error { return errors.Join(h.times.Arrive(batch), ctx.Err()) })
	return input.Copy(r.feed, reader, input.SkipMark)
}

// oldRows is what the start of a file gave when that was all of it.
type oldRows struct {
	place  string
	count  int
	cut    []byte // the last row, if its line had no end
	faulty map[faultyRow]bool
}

type faultyRow struct {
	line   int
	record string
}

// readOld parses the start of a file again, which works for any format. That start was read without a failure.
func readOld(file *os.File, length int64, origin formats.Origin) *oldRows {
	old := &oldRows{place: origin.Name + repeatedSuffix, faulty: map[faultyRow]bool{}}
	if length == 0 {
		return old
	}
	origin.Warn = nil
	origin.Reject = func(record []byte, fault *pipe.DataError) error {
		old.faulty[faultyRow{fault.Place.Line, string(record)}] = true
		return nil
	}
	reader, err := formats.NewReader(io.NewSectionReader(file, 0, length), origin)
	if err != nil {
		return old
	}
	var last [1]byte
	_, _ = file.ReadAt(last[:], length-1) // a fault of the disk also fails the reading that follows
	_ = input.EachBatch(reader, func(batch *pipe.Batch) error {
		if old.count += batch.Len(); batch.Len() > 0 && last[0] != '\n' {
			old.cut = batch.Row(batch.Len() - 1).AppendCSV(old.cut[:0])
		}
		return nil
	})
	return old
}

// mark gives the old rows of a batch their own place.
func (o *oldRows) mark(batch *pipe.Batch, warn func(string)) error {
	for i := 0; i < batch.Len() && o.count > 0; i++ {
		stamp := batch.Stamp(i)
		o.count--
		if o.count == 0 && o.cut != nil &&
			!bytes.Equal(bytes.TrimRight(batch.Row(i).AppendCSV(nil), ","), bytes.TrimRight(o.cut, ",")) {
			warn(fmt.Sprintf("%v was read before its writer had finished it, as %.200q; it is read again",
				stamp.Place, o.cut))
			break
		}
		stamp.Place.File = o.place
		batch.SetStamp(i, stamp)
	}
	return nil
}
