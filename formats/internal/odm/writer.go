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
	"orbpipe/formats/internal/rtn"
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
	object, name, designator, epoch, frame int
	notes                                  [len(noteColumns)]int
	vector, covariance                     []int

	written, failed, doubtful int
}

func writerOf(kind string, syntax ccsds.Syntax) codec.NewWriter {
	return func(out io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
		find := func(name string) int {
			i, _ := schema.Find(name) // −1 where absent
			return i
		}
		text := ccsds.NewWriter(out, syntax, kind, "2.0", options)
		w := &writer{
			messages: opmWriter{text}, options: options, schema: schema, epoch: find("epoch"), frame: find("frame"),
			object: find(objectColumn), name: find(nameColumn), designator: find(designatorColumn),
		}
		if kind == "OEM" {
			w.messages = newOEMWriter(text)
		}
		for i, name := range noteColumns {
			w.notes[i] = find(name)
		}
		for _, e := range ccsds.StateElements {
			w.vector = append(w.vector, find(e.Column))
		}
		for _, e := range covarianceElements {
			w.covariance = append(w.covariance, find(e.Column))
		}
		if slices.Contains(w.covariance, -1) || kind == "OEM" && !options.Covariance {
			w.covariance = nil
		}
		switch {
		case w.epoch < 0 || slices.Contains(w.vector, -1):
			return nil, errors.New("an OPM or OEM needs the columns epoch, x, y, z, vx, vy and vz; " +
				"propagate makes them of ccsds.Element sets")
		case options.Covariance && w.covariance == nil:
			return nil, errors.New("--covariance needs the 21 columns from cov_x_x to cov_vz_vz")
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
		name := func(column int) string { return strings.TrimSpace(codec.Text(row, column)) }
		l := label{names: names{name(w.object), name(w.name), ccsds.Known(name(w.designator))}}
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
	if l.frame, err = ccsds.ParseFrame(cmp.Or(codec.Text(row, w.frame), "GCRF")); err != nil {
		return s, &pipe.DataError{Column: "frame", Cause: err}
	}
	if fault = w.numbers(row, w.vector, s.vector[:]); fault != nil {
		return s, fault
	}
	for _, column := range w.notes[noteDrag:] {
		if codec.Text(row, column) != "" {
			fault = cmp.Or(fault, w.numbers(row, []int{column}, make([]float64, 1)))
		}
	}
	if fault == nil && slices.ContainsFunc(w.covariance, func(column int) bool { return len(row.Cell(column)) > 0 }) {
		s.covariance = new(rtn.Triangle)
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
		if w.written == 0 {
			return errors.New(message)
		}
		if w.options.Warn == nil {
			return errors.Join(errors.New(message), w.messages.close())
		}
		w.options.Warn(message)
	}
	return w.messages.close()
}

// beginMessage writes the header of a message, and opens its body.
func beginMessage(text *ccsds.Writer, l label, date pipe.Time) error {
	object := cmp.Or(l.object, l.designator, l.name, l.notes[noteTracklet])
	if err := text.BeginMessage(object, ccsds.FormatTime(date)); err != nil {
		return err
	}
	text.BeginBody()
	return nil
}

// beginMetadata writes what OPM and OEM share, and leaves the block open.
func beginMetadata(text *ccsds.Writer, l label, delimiter string) {
	text.Begin("segment", "")
	text.Begin("metadata", delimiter)
	for i, note := range l.notes {
		if note != "" {
			text.Note(noteColumns[i], note)
		}
	}
	// The standard asks for the international designator, so a catalogue number beside one goes into a note.
	if l.designator != "" && l.object != "" && l.object != l.designator {
		text.Note(objectColumn, l.object)
	}
	if l.frame == "ITRF" {
		l.frame = "ITRF2020" // other programs want a realisation
	}
	text.Text("OBJECT_NAME", ccsds.OrUnknown(l.name))
	text.Text("OBJECT_ID", ccsds.OrUnknown(cmp.Or(l.designator, l.object)))
	text.Field("CENTER_NAME", "EARTH", "")
	text.Field("REF_FRAME", l.frame, "")
	text.Field("TIME_SYSTEM", "UTC", "")
}

// writeBlock writes numbers by their keywords, after an epoch unless that is pipe.NoTime.
func writeBlock(text *ccsds.Writer, name string, epoch pipe.Time, elements []ccsds.Element, values []float64) {
	text.Begin(name, "")
	if epoch != pipe.NoTime {
		text.Field("EPOCH", ccsds.FormatTime(epoch), "")
	}
	for i, e := range elements {
		text.Field(e.Keyword, ccsds.FormatNumber(values[i]), e.Unit)
	}
	text.End()
}
