package catalog

import (
	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// The decisions on a tracklet beside those of package correlate.
const (
	// Unlinked marks a pending tracklet that was taken from its object.
	Unlinked correlate.Decision = "unlinked"
	// Duplicate marks an arriving tracklet whose detections the catalogue has already. It is never stored.
	Duplicate correlate.Decision = "duplicate"
	// Retracted marks one that has just been taken back.
	Retracted correlate.Decision = "retracted"
)

// Tracklet is what the catalogue records of a tracklet, apart from its detections.
type Tracklet struct {
	// ID is unique only together with the station's name and First.
	ID string
	// Station has the biases that the tracklet was reduced with.
	Station *measure.Station
	// First and Last are the times of its first and last detection.
	First, Last pipe.Time
	Detections  int
	// ObjectID is empty while it is pending.
	ObjectID string
	Decision correlate.Decision
	Reason   string
	// Decided is the Last of the tracklet on whose arrival the decision was made. Until then this one was pending.
	Decided pipe.Time
	// Fit has its residuals from the object's orbit just after it joined. It is zero while the tracklet is pending.
	// The Count of each kind that was fitted is Fit.Used.
	Fit correlate.Fit

	key, object int64
}

// Standing says whether an object is still followed.
type Standing string

// The standings. A tracklet makes a lost, decayed or fragmented object active again; merged and dissolved are final.
const (
	Active     Standing = "active"
	Lost       Standing = "lost"
	Decayed    Standing = "decayed"
	Fragmented Standing = "fragmented"
	Merged     Standing = "merged"
	Dissolved  Standing = "dissolved"
)

// Exists tells whether the object still has tracklets or a seed of its own.
func (s Standing) Exists() bool { return s != Merged && s != Dissolved }

// Object is what the catalogue records of an object.
type Object struct {
	// Orbit is the latest, from a tracklet or from maintenance. Its TrackletID and Station are those of Last.
	orbitrow.Orbit
	// Name is that of its element set, if it has one.
	Name     string
	Standing Standing
	// MergedInto is the object that has taken its place, if it is merged.
	MergedInto string
	// Suspected says that a pending tracklet or a new object, seen later than all its own tracklets, points to a manoeuvre.
	Suspected bool
	Tracklets int
	// Last is its latest tracklet, or nil.
	Last *Tracklet
}

// Event is a kind of change to an object.
type Event string

// The events. Besides these, a change to any standing but Active is an event of that name.
const (
	EventSeeded     Event = "seeded"     // it began, from an element set or an orbit
	EventLinked     Event = "linked"     // it began, from tracklets
	EventCorrelated Event = "correlated" // it took a tracklet
	EventAbsorbed   Event = "absorbed"   // it took over a duplicate's tracklets
	EventUnlinked   Event = "unlinked"   // it was fitted anew, without a tracklet
	EventRefitted   Event = "refitted"   // it was fitted anew, with a fuller copy of a tracklet
	EventMaintained Event = "maintained" // it was predicted to a time

	EventRetracted   Event = "retracted"   // it was fitted anew, without a span of a station's tracklets
	EventReprocessed Event = "reprocessed" // it was fitted anew, with other biases for such a span
)

// Change is one step in an object's history.
type Change struct {
	// Time is that of the last detection of the tracklet whose arrival caused it, or else the orbit's epoch.
	Time  pipe.Time
	Event Event
	// Orbit is the object's after the change, with its covariance. TrackletID and Station name the tracklet concerned.
	orbitrow.Orbit
	// Other is the other object of a merger.
	Other string
}
