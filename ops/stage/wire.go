package stage

import (
	"fmt"

	"orbpipe/pipe"
)

// wire is the operator between two stages. It changes a stream as a shell pipe would, so that both give the same
// results: columns lose their types, quiet time marks are dropped, and the timestamp is found by name.
type wire struct {
	timestamp string // as --time gave it, on this stage or an earlier one
	required  bool   // it was given on this stage

	column int // the timestamp's position where tuples must be stamped anew, or −1
	clock  pipe.Clock
}

func (*wire) Reopens() bool { return true }

func (w *wire) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	in := inputs[0]
	out := pipe.NewSchema(in.Names()...)
	out.Relation = in.Relation
	if w.timestamp != "" {
		if named, err := out.WithTimestamp(w.timestamp, nil); err == nil {
			out = named
		} else if w.required {
			return nil, fmt.Errorf("--time: %w", err)
		}
	}
	w.column, w.clock = -1, out.Clock
	switch {
	case in.Relation && out.Timestamp == "":
		out.Clock = in.Clock.Exact()
	case in.Timestamp != "" && out.Timestamp == in.Timestamp:
		out.Clock = in.Clock
	case !in.Relation:
		w.column = out.TimeIndex()
	}
	return []pipe.Schema{out}, nil
}

func (w *wire) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if w.column < 0 {
		out.Forward(0, batch)
		return nil
	}
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		stamp.Time, _ = w.clock.Parse(row.Cell(w.column)) // NoTime is an error only where time is needed
		out.Next().AppendRow(row, stamp)
	}
	return nil
}

func (*wire) Advance(mark pipe.Mark, out *pipe.Output) error {
	if !mark.Quiet {
		out.Mark(mark)
	}
	return nil
}
