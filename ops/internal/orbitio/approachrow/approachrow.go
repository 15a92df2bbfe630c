// Package approachrow converts between rows and close approaches.
package approachrow

import (
	"slices"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Approach is the instant at which two objects are closest.
type Approach struct {
	Time          pipe.Time
	Object, Other Object
	Status        orbitrow.Status
	Reason        string
}

// Object is one of the two, at that instant.
type Object struct {
	ID, Name string
	// State is in GCRF, in km and km/s.
	State orbit.State
	// Covariance is that of State, or nil where it is not known. It need not be positive definite.
	Covariance *vec.M6
	// Size is the object's diameter in metres, or zero where it is not known.
	Size float64
}

// OtherPrefix starts the names of the other object's columns.
const OtherPrefix = "other_"

var stateColumns = []string{"x", "y", "z", "vx", "vy", "vz"}

// Miss gives the other's position less the first object's, along the radial, along and across axes of the first.
func (a *Approach) Miss() vec.V3 {
	return a.Object.State.RTN().Apply(a.Other.State.Position.Sub(a.Object.State.Position))
}

// RelativeSpeed is in km/s.
func (a *Approach) RelativeSpeed() float64 {
	return a.Other.State.Velocity.Sub(a.Object.State.Velocity).Norm()
}

// Columns gives the names of the cells that Append adds.
func Columns() []string { return slices.Concat(SummaryColumns(), DetailColumns()) }

// Append adds all the cells of an approach to the tuple being built.
func Append(batch *pipe.Batch, a *Approach) {
	AppendSummary(batch, a)
	AppendDetails(batch, a)
}

// SummaryColumns gives the names of the cells that AppendSummary adds.
func SummaryColumns() []string {
	return []string{"time", "object_id", "other_id", "miss_distance", "relative_speed", "radial", "along", "across"}
}

// AppendSummary adds who meets when, and how closely, to a millimetre.
func AppendSummary(batch *pipe.Batch, a *Approach) {
	batch.AppendTime(pipe.ISO, a.Time)
	batch.AppendStrings(a.Object.ID, a.Other.ID)
	miss := a.Miss()
	batch.AppendNumber(detectionrow.Round(miss.Norm(), 6))
	batch.AppendNumber(detectionrow.Round(a.RelativeSpeed(), 9))
	for _, value := range [...]float64{miss.X, miss.Y, miss.Z} {
		batch.AppendNumber(detectionrow.Round(value, 6))
	}
}

// DetailColumns gives the names of the cells that AppendDetails adds.
func DetailColumns() []string {
	names := []string{"status", "reason", "object_name", "other_name"}
	for _, prefix := range [...]string{"", OtherPrefix} {
		names = append(names, prefixed(prefix, slices.Concat([]string{"size"}, stateColumns, orbitrow.CovarianceColumns()))...)
	}
	return names
}

func prefixed(prefix string, names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = prefix + name
	}
	return all
}

// AppendDetails adds the status, and each object's name, size, state and covariance with every digit.
func AppendDetails(batch *pipe.Batch, a *Approach) {
	batch.AppendStrings(string(a.Status), a.Reason, a.Object.Name, a.Other.Name)
	a.Object.append(batch)
	a.Other.append(batch)
}

func (o *Object) append(batch *pipe.Batch) {
	if o.Size > 0 {
		batch.AppendNumber(o.Size)
	} else {
		batch.Append(nil)
	}
	for _, value := range vec.Join(o.State.Position, o.State.Velocity) {
		batch.AppendNumber(value)
	}
	for i := range stateColumns {
		for j := range i + 1 {
			if o.Covariance == nil {
				batch.Append(nil)
			} else {
				batch.AppendNumber(o.Covariance[i][j])
			}
		}
	}
}
