package odm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// messageWriter writes states as an OPM or as an OEM.
type messageWriter interface {
	add(l label, s state) error
	close() error
}

type writer struct {
	messages messageWriter
	options  codec.WriteOptions
	schema   pipe.Schema
	// Positions of columns, or −1.
	object, name, epoch, frame int
	notes                      [len(noteColumns)]int
	vector, covariance         []int

	written, failed, doubtful int
}

func writerOf(start func(io.Writer, ccsds.Syntax) messageWriter, syntax ccsds.Syntax) codec.NewWriter {
	return func(out io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
		find := func(name string) int {
			i, _ := schema.Find(name) // −1 where absent
			return i
		}
		w := &writer{
			messages: start(out, syntax), options: options, schema: schema,
			object: find("object_id"), name: find(nameColumn), epoch: find("epoch"), frame: find("frame"),
		}
		for i, name := range noteColumns {
			w.notes[i] = find(name)
		}
		for _, e := range stateElements {
			w.vector = append(w.vector, find(e.column))
		}
		for _, e := range covarianceElements {
			w.covariance = append(w.covariance, find(e.column))
		}
		if slices.Contains(w.covariance, -1) {
			w.covariance = nil
		}
		switch {
		case w.epoch < 0 || slices.Contains(w.vector, -1):
			return nil, errors.New("an OPM or OEM needs the columns epoch, x, y, z, vx, vy and vz; " +
				"propagate makes them of element sets")
		case schema.Relation:
			return nil, errors.New("an OPM or OEM cannot take an orbit back; " +
				"make a stream of the relation, as istream does")
		}
		return w, nil
	}
}

func (w *writer) Write(batch *pipe.Batch) error {
	for i := range batch.Len() {
		row := batch.Row(i)
		l := label{object: codec.Text(row, w.object), name: codec.Text(row, w.name)}
		for i, column := range w.notes {
			l.notes[i] = codec.Text(row, column)
		}
		switch status := strings.ToLower(l.notes[noteStatus]); {
		case status == "ok" || status == "":
			l.notes[noteStatus] = ""
		case status == "failed":
			w.failed++
			continue
		case !w.options.KeepPoor:
			w.doubtful++
			continue
		}
		s, fault := w.read(row, &l)
		if fault != nil {
			fault.Place = batch.Stamp(i).Place
			return fault
		}
		w.written++
		if err := w.messages.add(l, s); err != nil {
			return err
		}
	}
	return nil
}

// Screen passes the orbits that Write leaves out for their status, since those are results and not faults.
func (w *writer) Screen(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
	status := strings.ToLower(codec.Text(row, w.notes[noteStatus]))
	if status == "failed" || status != "ok" && status != "" && !w.options.KeepPoor {
		return nil
	}
	_, fault := w.read(row, new(label))
	if fault != nil {
		fault.Place = stamp.Place
	}
	return fault
}

func (w *writer) read(row pipe.Row, l *label) (s state, fault *pipe.DataError) {
	var err error
	if s.epoch, err = pipe.ISO.Parse(row.Cell(w.epoch)); err != nil {
		return s, &pipe.DataError{Column: "epoch", Cause: fmt.Errorf("%.40q: %w", row.Cell(w.epoch), err)}
	}
	if l.frame, err = frameOf(cmp.Or(codec.Text(row, w.frame), "GCRF")); err != nil {
		return s, &pipe.DataError{Column: "frame", Cause: err}
	}
	if fault = w.numbers(row, w.vector, s.vector[:]); fault != nil {
		return s, fault
	}
	if slices.ContainsFunc(w.covariance, func(column int) bool { return len(row.Cell(column)) > 0 }) {
		s.covariance = new(triangle)
		fault = w.numbers(row, w.covariance, s.covariance[:])
	}
	return s, fault
}

func (w *writer) numbers(row pipe.Row, columns []int, values []float64) *pipe.DataError {
	for i, column := range columns {
		var ok bool
		if values[i], ok = pipe.ParseNumber(row.Cell(column)); !ok {
			return codec.Faultf(pipe.Place{}, w.schema.Columns[column].Name, "%.40q is not a number", row.Cell(column))
		}
	}
	return nil
}

// Flush holds back what the next row may change, so that the bytes do not depend on when the input pauses.
func (*writer) Flush() error { return nil }

func (w *writer) Close() error {
	if w.failed+w.doubtful > 0 {
		message := fmt.Sprintf("an OPM or OEM has no status, so orbits that are not ok are left out: %d failed", w.failed)
		if w.doubtful > 0 {
			message += fmt.Sprintf(", %d poor or provisional (--keep-poor writes those, with a comment)", w.doubtful)
		}
		if w.written == 0 || w.options.Warn == nil {
			return errors.Join(errors.New(message), w.messages.close())
		}
		w.options.Warn(message)
	}
	return w.messages.close()
}

// beginMetadata writes what OPM and OEM share, and leaves the block open.
func beginMetadata(text *ccsds.Writer, l label, delimiter string) {
	text.Begin("segment", "")
	text.Begin("metadata", delimiter)
	for i, note := range l.notes {
		if note != "" {
			text.Comment(notePrefix + noteColumns[i] + " = " + note)
		}
	}
	if l.frame == "ITRF" {
		l.frame = "ITRF2020" // other programs want a realisation
	}
	text.Field("OBJECT_NAME", ccsds.OrUnknown(l.name), "")
	text.Field("OBJECT_ID", ccsds.OrUnknown(l.object), "")
	text.Field("CENTER_NAME", "EARTH", "")
	text.Field("REF_FRAME", l.frame, "")
	text.Field("TIME_SYSTEM", "UTC", "")
}

// writeBlock writes numbers by their keywords, after an epoch unless that is pipe.NoTime.
func writeBlock(text *ccsds.Writer, name string, epoch pipe.Time, elements []element, values []float64) {
	text.Begin(name, "")
	if epoch != pipe.NoTime {
		text.Field("EPOCH", ccsds.FormatTime(epoch), "")
	}
	for i, e := range elements {
		text.Field(e.keyword, ccsds.FormatNumber(values[i]), e.unit)
	}
	text.End()
}
