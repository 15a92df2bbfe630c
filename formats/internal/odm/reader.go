package odm

import (
	"cmp"
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

func newReader(in *codec.Input) (codec.Reader, error) {
	columns := slices.Concat([]string{objectColumn, nameColumn}, noteColumns[:noteDrag], []string{"epoch", "frame"})
	for _, e := range slices.Concat(ccsds.StateElements[:], covarianceElements) {
		columns = append(columns, e.Column)
	}
	return ccsds.Table[orbit]{
		Name: "an OPM or OEM", Types: []string{"OPM", "OEM"}, Parse: parse,
		Columns: slices.Concat(columns, noteColumns[noteDrag:], []string{designatorColumn}),
	}.NewReader(in)
}

func parse(in *ccsds.Messages, start ccsds.Event) (ccsds.Parts[orbit], error) {
	if start.Name == "OPM" {
		return parseOPM(in, start)
	}
	return (&ephemeris{Messages: in}).next, nil
}

// orbit is one row.
type orbit struct {
	*label
	*state
}

func (o orbit) AppendTo(batch *pipe.Batch) (line int) {
	o.notes[noteStatus] = cmp.Or(o.notes[noteStatus], "ok")
	batch.AppendStrings(o.object, o.name)
	batch.AppendStrings(o.notes[:noteDrag]...)
	batch.AppendTime(pipe.ISO, o.epoch)
	batch.AppendString(o.frame)
	for _, value := range o.vector {
		batch.AppendNumber(value)
	}
	for i := range covarianceElements {
		if o.covariance == nil {
			batch.Append(nil)
		} else {
			batch.AppendNumber(o.covariance[i])
		}
	}
	batch.AppendStrings(o.notes[noteDrag:]...)
	batch.AppendString(o.designator)
	return o.line
}
