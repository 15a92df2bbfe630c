package cdm

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/rtn"
	"orbpipe/pipe"
)

type writer struct {
	text    *ccsds.Writer
	schema  pipe.Schema
	objects [2][]int // positions of objectColumns, or −1
}

func writerOf(syntax ccsds.Syntax) codec.NewWriter {
	return func(out io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
		w := &writer{text: ccsds.NewWriter(out, syntax, "CDM", "1.0", options), schema: schema}
		for i := range w.objects {
			for _, name := range objectColumns(i) {
				w.objects[i] = append(w.objects[i], w.find(name))
			}
			covariance := w.objects[i][covarianceAt:]
			switch {
			case w.find("time") < 0 || slices.Contains(w.objects[i][stateAt:covarianceAt], -1):
				return nil, errors.New("a CDM needs the time and both objects' states, as screen and risk write them")
			case slices.Min(covariance) < 0 && slices.Max(covariance) >= 0:
				return nil, errors.New("a CDM needs all 21 columns of an object's covariance, or none")
			}
		}
		if schema.Relation {
			return nil, errors.New("a CDM cannot take an approach back; make a stream of the relation, as istream does")
		}
		return w, nil
	}
}

func (w *writer) find(name string) int {
	i, _ := w.schema.Find(name) // −1 where absent
	return i
}

func (w *writer) Write(batch *pipe.Batch) error {
	for i := range batch.Len() {
		a, fault := w.read(batch.Row(i), batch.Stamp(i).Place)
		if fault != nil {
			return fault
		}
		if err := w.write(a); err != nil {
			return err
		}
	}
	return nil
}

// Screen implements codec.Screener.
func (w *writer) Screen(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
	_, fault := w.read(row, stamp.Place)
	return fault
}

// Flush holds back what the next row may change, so that the bytes do not depend on when the input pauses.
func (*writer) Flush() error { return nil }

func (w *writer) Close() error { return w.text.Close() }

// cells reads one row, and keeps the first fault.
type cells struct {
	schema *pipe.Schema
	row    pipe.Row
	place  pipe.Place
	fault  *pipe.DataError
}

func (c *cells) text(column int) string { return strings.TrimSpace(codec.Text(c.row, column)) }

func (c *cells) failf(column int, format string, args ...any) {
	c.fault = cmp.Or(c.fault, codec.Faultf(c.place, c.schema.Columns[column].Name, format, args...))
}

func (c *cells) number(column int) float64 {
	const largest = 1e100 // so that its square is finite
	value, ok := pipe.ParseNumber(c.row.Cell(column))
	if !ok || math.Abs(value) > largest {
		c.failf(column, "%.40q is not a number that a CDM can hold", c.row.Cell(column))
	}
	return value
}

func (c *cells) optional(column int) float64 {
	if c.text(column) == "" {
		return math.NaN()
	}
	return c.number(column)
}

func (c *cells) time(column int) pipe.Time {
	t, err := pipe.ISO.Parse(c.row.Cell(column))
	if err != nil {
		c.failf(column, "%.40q: %w", c.row.Cell(column), err)
	}
	return t
}

func (w *writer) read(row pipe.Row, place pipe.Place) (*approach, *pipe.DataError) {
	c := &cells{schema: &w.schema, row: row, place: place}
	a := &approach{time: c.time(w.find("time")), method: c.text(w.find("method")), radius: c.optional(w.find("radius"))}
	a.created = a.time
	if column := w.find("creation_date"); c.text(column) != "" {
		a.created = c.time(column)
	}
	for i, e := range geometryElements {
		a.geometry[i] = c.optional(w.find(e.Column))
	}
	column := w.find(probabilityElement.Column)
	if a.probability = c.optional(column); a.probability < 0 || a.probability > 1 {
		c.failf(column, "a probability must be from 0 to 1")
	}
	for i, name := range noteColumns {
		a.notes[i] = c.text(w.find(name))
	}
	for i, columns := range w.objects {
		a.objects[i] = c.object(columns)
	}
	if a.objects[0].frame != a.objects[1].frame {
		c.failf(max(w.find("frame"), w.find("other_frame")), "a CDM needs both objects in one frame")
	}
	a.fillGeometry()
	return a, c.fault
}

func (c *cells) object(columns []int) object {
	text := func(at int) string { return c.text(columns[at]) }
	o := object{id: text(idAt), name: text(nameAt), designator: text(designatorAt), catalog: text(catalogAt)}
	var err error
	if o.frame, err = ccsds.ParseFrame(cmp.Or(text(frameAt), "GCRF")); err != nil || o.frame == "TEME" {
		c.failf(columns[frameAt], "a CDM must be in GCRF, EME2000 or ITRF, not %.40q", text(frameAt))
	}
	o.size = c.optional(columns[sizeAt])
	for i, column := range columns[stateAt:covarianceAt] {
		o.vector[i] = c.number(column)
	}
	if new(rtn.Triangle).InRTN(o.frame, o.vector) == nil {
		c.failf(columns[stateAt], "the state has no orbital plane, and so no RTN axes")
	}
	if slices.ContainsFunc(columns[covarianceAt:], func(column int) bool { return c.text(column) != "" }) {
		o.covariance = new(rtn.Triangle)
		for i, column := range columns[covarianceAt:] {
			o.covariance[i] = c.number(column)
		}
	}
	return o
}

func (w *writer) write(a *approach) error {
	// The pair is sorted, since which object comes first may differ from one screening to the next.
	pair := []string{a.objects[0].label(), a.objects[1].label()}
	slices.Sort(pair)
	name := pair[0] + "_" + pair[1] + "_" + a.time.UTC().Format(codec.ApproachTime)
	if err := w.text.BeginMessage(name, ccsds.FormatTime(a.created)); err != nil {
		return err
	}
	w.text.Text("MESSAGE_ID", fmt.Sprintf("%s_%08x", name, a.checksum()))
	w.text.BeginBody()
	w.writeRelative(a)
	for i := range a.objects {
		w.writeObject(i, &a.objects[i])
	}
	return w.text.EndMessage()
}

func (o *object) label() string { return ccsds.OrUnknown(cmp.Or(o.id, o.designator, o.name)) }

// checksum tells the messages about one approach apart, so that each has an id of its own.
func (a *approach) checksum() uint32 {
	return crc32.ChecksumIEEE(fmt.Append(nil, a.time, a.created, a.probability, a.radius, a.notes,
		a.objects[0].vector, a.objects[0].covariance, a.objects[1].vector, a.objects[1].covariance))
}

func (w *writer) number(e ccsds.Element, value float64) {
	w.text.Field(e.Keyword, ccsds.FormatNumber(value), e.Unit)
}

func (w *writer) writeRelative(a *approach) {
	w.text.Begin("relativeMetadataData", "")
	if a.radius > 0 {
		w.text.Comment("HBR = " + ccsds.FormatNumber(shifted(a.radius, 3)) + " [m]")
	}
	for i, note := range a.notes {
		if note != "" {
			w.text.Note(noteColumns[i], note)
		}
	}
	w.text.Field("TCA", ccsds.FormatTime(a.time), "")
	for i, e := range geometryElements {
		if e.Column == "radial" {
			w.text.Begin("relativeStateVector", "")
		}
		w.number(e, shifted(a.geometry[i], 3))
	}
	_, v := a.relative()
	for i, speed := range [...]float64{v.X, v.Y, v.Z} {
		w.number(ccsds.Element{Keyword: "RELATIVE_VELOCITY_" + "RTN"[i:i+1], Unit: "m/s"}, math.Round(speed*1e9)/1e6)
	}
	w.text.End()
	if !math.IsNaN(a.probability) {
		w.number(probabilityElement, a.probability)
		if a.method != "" {
			w.text.Text("COLLISION_PROBABILITY_METHOD", a.method)
		}
	}
	w.text.End()
}

func (w *writer) writeObject(i int, o *object) {
	local, method := new(rtn.Triangle), "DEFAULT" // the standard demands a covariance, so zeros stand for none
	if o.covariance != nil {
		local, method = scaled(o.covariance.InRTN(o.frame, o.vector), 1e6), "CALCULATED"
	}
	w.text.Begin("segment", "")
	w.text.Begin("metadata", "")
	w.text.Field("OBJECT", fmt.Sprint("OBJECT", i+1), "")
	w.text.Text("OBJECT_DESIGNATOR", ccsds.OrUnknown(o.id))
	w.text.Text("CATALOG_NAME", ccsds.OrUnknown(o.catalog))
	w.text.Text("OBJECT_NAME", ccsds.OrUnknown(o.name))
	w.text.Text("INTERNATIONAL_DESIGNATOR", ccsds.OrUnknown(o.designator))
	w.text.Field("EPHEMERIS_NAME", "NONE", "")
	w.text.Field("COVARIANCE_METHOD", method, "")
	w.text.Field("MANEUVERABLE", "N/A", "")
	w.text.Field("REF_FRAME", o.frame, "")
	w.text.End()
	w.text.Begin("data", "")
	if o.size > 0 {
		w.writeBlock("additionalParameters", []ccsds.Element{areaElement}, math.Pi*o.size*o.size/4)
	}
	w.writeBlock("stateVector", ccsds.StateElements[:], o.vector[:]...)
	w.writeBlock("covarianceMatrix", covarianceElements, local[:]...)
	w.text.End()
	w.text.End()
}

func (w *writer) writeBlock(name string, elements []ccsds.Element, values ...float64) {
	w.text.Begin(name, "")
	for i, e := range elements {
		w.number(e, values[i])
	}
	w.text.End()
}
