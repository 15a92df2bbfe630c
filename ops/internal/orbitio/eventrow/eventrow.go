// Package eventrow writes what has happened to objects as rows.
package eventrow

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/pipe"
)

// Kind says what has happened.
type Kind string

// The kinds.
const (
	Burn    Kind = "burn"
	Thrust  Kind = "thrust"
	Breakup Kind = "breakup"
	Decay   Kind = "decay"
)

// Event is something that happened to an object between two times.
type Event struct {
	ObjectID   string
	Kind       Kind
	Start, End pipe.Time
	// Change is that of the velocity: radial, along and across the track, in km/s.
	Change vec.V3
}

// Between gives an event whose times are rounded outward to whole seconds, and whose Change is NaN.
func Between(objectID string, kind Kind, start, end pipe.Time) Event {
	return Event{
		ObjectID: objectID, Kind: kind, Change: vec.V3{}.Scale(math.NaN()),
		Start: pipe.ISO.Ceil(start.Add(1-time.Second), time.Second), End: pipe.ISO.Ceil(end, time.Second),
	}
}

// OfManoeuvre gives the event of a burn or a spell of thrust.
func OfManoeuvre(objectID string, v *estimate.Manoeuvre) Event {
	e := Between(objectID, Burn, v.Start, v.End)
	if e.Change = v.Change; v.Thrust {
		e.Kind = Thrust
	}
	return e
}

// Columns gives the names of the cells that Append adds.
func Columns() []string {
	return []string{"object_id", "event", "start", "end", "dv_radial", "dv_along", "dv_across"}
}

// Append adds an event's cells to the tuple being built.
func Append(batch *pipe.Batch, e Event) {
	batch.AppendStrings(e.ObjectID, string(e.Kind))
	batch.AppendTime(pipe.ISO, e.Start)
	batch.AppendTime(pipe.ISO, e.End)
	for _, value := range [...]float64{e.Change.X, e.Change.Y, e.Change.Z} {
		batch.AppendNumber(detectionrow.Round(value, 7))
	}
}
