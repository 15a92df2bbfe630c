package omm

import (
	"cmp"
	"io"
	"math"
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

func messageWriterOf(syntax ccsds.Syntax) codec.NewWriter {
	return func(out io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
		w, err := newWriter(schema)
		text := ccsds.NewWriter(out, syntax, "OMM", "2.0", options)
		w.check, w.write, w.close = checkRanges, func(c *content) error { return writeMessage(text, c) }, text.Close
		return w, err
	}
}

// checkRanges refuses the values that the standard's schema does.
func checkRanges(r *elementset.Record, place pipe.Place) error {
	if i := r.Number(elementset.Inclination); i < 0 || i > 180 {
		return codec.Faultf(place, elementset.Inclination.Column(), "an OMM needs 0 to 180 degrees, not %g", i)
	}
	if e := r.Number(elementset.Eccentricity); e < 0 {
		return codec.Faultf(place, elementset.Eccentricity.Column(), "an OMM needs 0 or more, not %g", e)
	}
	return nil
}

func (c *content) value(f elementset.Field) string {
	all := slices.Concat(c[:]...)
	return all[slices.IndexFunc(all, func(e entry) bool { return e.keyword == f.Keyword() })].value
}

func writeMessage(text *ccsds.Writer, c *content) error {
	number := c.value(elementset.ObjectID)
	object := cmp.Or(number, c.value(elementset.Designator), c.value(elementset.Name))
	if err := text.BeginMessage(object, c.value(elementset.Epoch)); err != nil {
		return err
	}
	text.BeginBody()
	text.Begin("segment", "")
	text.Begin("metadata", "")
	if number == "" {
		text.Comment("The object has no catalogue number. NORAD_CAT_ID is a stand-in.")
		text.Note(numberNote, "")
	}
	for _, e := range c[0] {
		text.Text(e.keyword, ccsds.OrUnknown(e.value))
	}
	for _, p := range assumptions {
		text.Field(p.keyword, p.values[0], "")
	}
	text.End()
	text.Begin("data", "")
	for i, element := range [...]string{"meanElements", "tleParameters", "userDefinedParameters"} {
		if !slices.ContainsFunc(c[i+1], func(e entry) bool { return e.value != "" }) {
			continue
		}
		text.Begin(element, "")
		for _, e := range c[i+1] {
			writeEntry(text, e)
		}
		text.End()
	}
	return text.EndMessage()
}

func writeEntry(text *ccsds.Writer, e entry) {
	value, _ := pipe.ParseNumber([]byte(e.value)) // Record.Set has checked it
	switch {
	case e.keyword == elementset.ObjectID.Keyword() && e.value == "":
		text.Field(e.keyword, ccsds.FormatNumber(elementset.Unnumbered), "")
	case e.value == "":
	case !e.numeric:
		text.Text(e.keyword, e.value)
	case e.keyword == elementset.SetNumber.Keyword():
		text.Field(e.keyword, ccsds.FormatNumber(math.Mod(value, 1e4)), "") // it rolls over, as in a TLE
	case e.unit == "deg":
		text.Field(e.keyword, ccsds.FormatAngle(value), e.unit)
	default:
		text.Field(e.keyword, ccsds.FormatNumber(value), e.unit)
	}
}
