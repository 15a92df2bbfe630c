package tle

import (
	"cmp"
	"io"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

type writer struct {
	out    io.Writer
	layout elementset.Layout
	text   []byte

	note       func(message string, facts ...any)
	rms, worst int // the columns of a fit's error, or −1
}

func newWriter(out io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
	layout, err := elementset.NewLayout(schema)
	rms, worst := schema.Index(elementset.FitRMS), schema.Index(elementset.FitMax)
	return &writer{out: out, layout: layout, note: options.Note, rms: rms, worst: worst}, err
}

func (w *writer) Write(batch *pipe.Batch) error {
	w.text = w.text[:0]
	for i := range batch.Len() {
		place := batch.Stamp(i).Place
		record, err := w.layout.Record(batch.Row(i), place)
		if err != nil {
			return err
		}
		if w.text, err = appendSet(w.text, &record, place); err != nil {
			return err
		}
		if rms := codec.Text(batch.Row(i), w.rms); rms != "" && w.note != nil {
			w.note("fitted an element set", "object", cmp.Or(record[elementset.ObjectID], record[elementset.Name]),
				"rms_km", rms, "max_km", codec.Text(batch.Row(i), w.worst))
		}
	}
	_, err := w.out.Write(w.text)
	return err
}

func (w *writer) Screen(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
	record, err := w.layout.Record(row, stamp.Place)
	if err == nil {
		w.text, err = appendSet(w.text[:0], &record, stamp.Place)
	}
	return codec.AsFault(stamp.Place, err)
}

func (*writer) Flush() error { return nil }

func (*writer) Close() error { return nil }
