// Package orbitrow converts between rows and orbits.
package orbitrow

import (
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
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
	Covariance *estimate.Covariance
	// Parameters are those of the force model, in its order. One that is not Given is zero.
	Parameters parameter.Values
	Given      [parameter.Max]bool
}

// SetParameter gives the orbit a value for the i-th parameter.
func (o *Orbit) SetParameter(i int, value float64) { o.Parameters[i], o.Given[i] = value, true }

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

// ParameterCovarianceColumns gives the names of the row that the i-th parameter adds to that triangle.
func ParameterCovarianceColumns(parameters parameter.List, i int) (names []string) {
	for _, column := range slices.Concat(components[:], parameters[:i+1].Names()) {
		names = append(names, "cov_"+parameters[i].Name+"_"+column)
	}
	return names
}

// ParameterColumns gives the names of the cells that Writer.AppendParameters adds.
func ParameterColumns(parameters parameter.List) []string {
	var names []string
	for i, p := range parameters {
		names = slices.Concat(names, []string{p.Name}, ParameterCovarianceColumns(parameters, i))
	}
	if len(parameters) > 0 {
		names = append(names, NoiseColumn)
	}
	return names
}

// AtmosphereColumn names the model under which the drag was fitted.
const AtmosphereColumn = "atmosphere"

// NoiseColumn holds the factor on the least process noise, with which the covariance grows.
const NoiseColumn = "process_noise"

// SetEstimate fills in the state, the parameters and their covariance.
func (o *Orbit) SetEstimate(e *estimate.Estimate) (err error) {
	if o.State, err = e.State(); err != nil {
		return err
	}
	values, _ := e.Values()
	for i := range e.Parameters {
		o.SetParameter(i, values[i])
	}
	covariance, err := e.Covariance()
	o.Covariance = &covariance
	return err
}
