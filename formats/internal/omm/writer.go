package omm

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/csv"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

// The keywords of each block, in the standard's order.
var (
	identity     = []elementset.Field{elementset.Name, elementset.Designator}
	meanElements = []elementset.Field{
		elementset.Epoch, elementset.MeanMotion, elementset.Eccentricity, elementset.Inclination,
		elementset.RAAN, elementset.ArgPerigee, elementset.MeanAnomaly,
	}
	tleParameters = []elementset.Field{
		elementset.EphemerisType, elementset.Classification, elementset.ObjectID, elementset.SetNumber,
		elementset.Revolution, elementset.BStar, elementset.MeanMotionDot, elementset.MeanMotionDDot,
	}
)

// entry is one keyword's value.
type entry struct {
	keyword, value, unit string
	numeric              bool
}

// content is a message by blocks: identity, mean elements, TLE parameters and user-defined parameters.
type content [4][]entry

// writer turns rows into contents, for one of the four syntaxes to write.
type writer struct {
	schema pipe.Schema
	layout elementset.Layout
	check  func(*elementset.Record, pipe.Place) error // nil if any set will do
	write  func(*content) error
	close  func() error
}

func newWriter(schema pipe.Schema) (*writer, error) {
	layout, err := elementset.NewLayout(schema)
	return &writer{schema: schema, layout: layout}, err
}

func (w *writer) Write(batch *pipe.Batch) error {
	for i := range batch.Len() {
		row := batch.Row(i)
		record, err := w.record(row, batch.Stamp(i).Place)
		if err != nil {
			return err
		}
		if err := w.write(w.content(record, row.Cell)); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) Screen(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
	_, err := w.record(row, stamp.Place)
	return codec.AsFault(stamp.Place, err)
}

func (w *writer) record(row pipe.Row, place pipe.Place) (elementset.Record, error) {
	record, err := w.layout.Record(row, place)
	if err == nil && w.check != nil {
		err = w.check(&record, place)
	}
	return record, err
}

func (w *writer) content(record elementset.Record, cell func(column int) []byte) *content {
	record[elementset.Epoch] = strings.TrimSuffix(record[elementset.Epoch], "Z") // which some readers refuse
	// Other programs' readers need every one of the TLE's parameters.
	record[elementset.Classification] = cmp.Or(record[elementset.Classification], "U")
	var c content
	for block, fields := range [...][]elementset.Field{identity, meanElements, tleParameters} {
		for _, f := range fields {
			if f.Numeric() && f != elementset.ObjectID {
				record[f] = cmp.Or(record[f], "0")
			}
			c[block] = append(c[block], entry{f.Keyword(), record[f], f.Unit(), f.Numeric()})
		}
	}
	for _, name := range [...]string{elementset.FitRMS, elementset.FitMax} {
		if column := w.schema.Index(name); column >= 0 {
			e := entry{keyword: "USER_DEFINED_" + strings.ToUpper(name), numeric: true}
			if value, ok := pipe.ParseNumber(cell(column)); ok {
				e.value = string(pipe.AppendNumber(nil, value))
			}
			c[3] = append(c[3], e)
		}
	}
	return &c
}

func (*writer) Flush() error { return nil }

func (w *writer) Close() error { return w.close() }

func newJSONWriter(out io.Writer, schema pipe.Schema, _ codec.WriteOptions) (codec.Writer, error) {
	w, err := newWriter(schema)
	before, last := "[\n", "[]\n"
	w.write = func(c *content) error {
		text := appendObject([]byte(before), c)
		before, last = ",\n", "\n]\n"
		_, err := out.Write(text)
		return err
	}
	w.close = func() error {
		_, err := io.WriteString(out, last)
		return err
	}
	return w, err
}

func appendObject(text []byte, c *content) []byte {
	separator := `{"`
	for _, block := range c {
		for _, e := range block {
			value := []byte(cmp.Or(e.value, "null"))
			if !e.numeric {
				value, _ = json.Marshal(e.value) // a string cannot fail
			}
			text = append(append(text, separator+e.keyword+`":`...), value...)
			separator = `,"`
		}
	}
	return append(text, '}')
}

func newCSVWriter(out io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
	w, err := newWriter(schema)
	if err != nil {
		return nil, err
	}
	var keywords []string
	for _, block := range w.content(elementset.Record{}, func(int) []byte { return nil }) {
		for _, e := range block {
			keywords = append(keywords, e.keyword)
		}
	}
	table, err := csv.Format.NewWriter(out, pipe.NewSchema(keywords...), options)
	if err != nil {
		return nil, err
	}
	var batch pipe.Batch
	w.write = func(c *content) error {
		batch.Reset()
		for _, block := range c {
			for _, e := range block {
				batch.AppendString(e.value)
			}
		}
		batch.EndRow(pipe.Stamp{Time: pipe.NoTime})
		return table.Write(&batch)
	}
	w.close = table.Close
	return w, nil
}
