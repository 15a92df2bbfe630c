// Package orbitrow converts between rows and orbits.
package orbitrow

import (
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Status says how far an orbit can be trusted. A row may bring a word of its own.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Provisional Status = "provisional" // more of the tracklet is still to come
	Poor        Status = "poor"        // an orbit is given, and a reason to doubt it
	Failed      Status = "failed"      // no orbit is given
)

// Orbit is what an orbit row says of an object's motion. Whatever the row's frame, this is in GCRF.
type Orbit struct {
	ObjectID, TrackletID, Station string
	Status                        Status
	Reason                        string
	// State has only an epoch, which may be pipe.NoTime, where the status is Failed.
	State orbit.State
	// Covariance is nil where the row has none.
	Covariance *Covariance
	// Drag is Cd·A/m in m²/kg, if HasDrag.
	Drag    float64
	HasDrag bool
}

// Covariance is the uncertainty of a state in km and km/s, and of the drag coefficient in m²/kg.
type Covariance struct {
	State vec.M6
	// StateDrag and Drag are zero where the coefficient is taken as known.
	StateDrag vec.V6
	Drag      float64
}

// Fit is what the row of a fitted orbit says besides.
type Fit struct {
	// Time is that of the last detection.
	Time             pipe.Time
	Method           string
	Detections, Used int
	// RMS is that of the used residuals over their sigmas. NaN is written as null.
	RMS float64
}

var components = [...]string{"x", "y", "z", "vx", "vy", "vz"}

// StateColumns gives the names of the cells that Writer.AppendState adds.
func StateColumns() []string {
	return []string{
		"epoch", "frame", "x", "y", "z", "vx", "vy", "vz", "altitude", "speed",
		"semi_major_axis", "eccentricity", "inclination", "raan", "arg_perigee", "true_anomaly",
	}
}

// CovarianceColumns gives the names of the lower triangle of a state's covariance, by rows.
func CovarianceColumns() (names []string) {
	for i, row := range components {
		for _, column := range components[:i+1] {
			names = append(names, "cov_"+row+"_"+column)
		}
	}
	return names
}

// DragCovarianceColumns gives the names of the triangle's optional seventh row.
func DragCovarianceColumns() (names []string) {
	for _, column := range components {
		names = append(names, "cov_drag_"+column)
	}
	return append(names, "cov_drag_drag")
}
