// Package eventrow writes what has happened to objects as rows.
package eventrow

import (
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
	Burn   Kind = "burn"
	Thrust Kind = "thrust"
)

// Event is something that happened to an object between two times.
type Event struct {
	ObjectID   string
	Kind       Kind
	Start, End pipe.Time
	// Change is that of the velocity: radial, along and across the track, in km/s.
	Change vec.V3
}

// OfManoeuvre gives the event of a burn or a spell of thrust.
func OfManoeuvre(objectID string, v *estimate.Manoeuvre) Event {
	e := Event{ObjectID: objectID, Kind: Burn, Change: v.Change}
	e.Start, e.End = pipe.ISO.Ceil(v.Start.Add(1-time.Second), time.Second), pipe.ISO.Ceil(v.End, time.Second)
	if v.Thrust {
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
