package eventrow

import (
	"strings"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// changeRow is an event's change of velocity, in km/s. No engine in Earth orbit gives more in one go.
type changeRow struct {
	Radial input.Number `csv:"dv_radial,default=0" range:"-4 4"`
	Along  input.Number `csv:"dv_along,default=0" range:"-4 4"`
	Across input.Number `csv:"dv_across,default=0" range:"-4 4"`
}

// CheckHeader refuses a table that lacks the columns which every event needs, or has a misspelt change of velocity.
func CheckHeader(schema pipe.Schema) error {
	for _, name := range [...]string{"object_id", "event", "start"} {
		if _, err := schema.Find(name); err != nil {
			return err
		}
	}
	known := pipe.NewSchema(input.Columns[changeRow]()...)
	for _, name := range schema.Names() {
		if _, err := known.Find(name); err != nil && strings.HasPrefix(strings.ToLower(name), "dv") {
			return err
		}
	}
	return nil
}

// Read gives a row's event. An empty end is the start, and an empty part of the change is zero.
func Read(record input.Record) (e Event, err error) {
	e.ObjectID, e.Kind = record.Cell("object_id"), Kind(strings.ToLower(record.Cell("event")))
	if e.Start, e.End, err = record.Span(pipe.NoTime); err != nil {
		return e, err
	}
	e.End = max(e.Start, e.End)
	switch {
	case e.Kind == Breakup || e.Kind == Decay:
		return e, nil
	case e.Kind != Burn && e.Kind != Thrust:
		return e, record.Errorf("event", "an event is burn, thrust, breakup or decay, not %.40q", record.Cell("event"))
	case e.Kind == Thrust && e.End == e.Start:
		return e, record.Errorf("end", "thrust needs an end that is after its start")
	case record.Cell("dv_radial")+record.Cell("dv_along")+record.Cell("dv_across") == "":
		return e, record.Errorf("dv_along", "a %s needs dv_radial, dv_along or dv_across, in km/s", e.Kind)
	}
	rows, err := input.Decode[changeRow](record)
	if err != nil {
		return e, err
	}
	e.Change = vec.V3{X: float64(rows[0].Radial), Y: float64(rows[0].Along), Z: float64(rows[0].Across)}
	return e, nil
}

// Manoeuvre gives that of a burn or a spell of thrust, and false for any other event.
func (e Event) Manoeuvre() (estimate.Manoeuvre, bool) {
	m := estimate.Manoeuvre{Start: e.Start, End: e.End, Change: e.Change, Thrust: e.Kind == Thrust}
	return m, e.Kind == Burn || e.Kind == Thrust
}
