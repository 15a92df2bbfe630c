// Package estimate refines orbits from many tracklets: by weighted least squares on a sliding arc, or by an
// extended or unscented Kalman filter.
//
// The state is six equinoctial elements and the parameters that the forces declare. In these elements a prediction
// that is long and curved in space is still an ellipsoid. A tracklet is first reduced to an Observation, a set of at
// most six equations in the state at its middle. An Arc joins observations into one orbit, and a Track follows one
// object through misfits, burns, loss and restart.
//
//	first := solver.Solve(iod.MethodFit, station, detections)
//	observation, err := model.Observe(Tracklet{station, detections, first.Used}, first.State)
//	match, err := model.Forecast(&arc.Estimate).Distance(observation) // could it be this object?
//	longer, err := model.Extend(arc, observation)                     // the arc with it, or a *MisfitError
//
// Observations and arcs never change once made, so they may be shared.
package estimate

import (
	"errors"
	"math"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/pipe"
)

// Method is a way to refine an orbit.
type Method string

// The methods.
const (
	WLS Method = "wls"
	EKF Method = "ekf"
	UKF Method = "ukf"
)

// Model holds what all objects share. It is safe for concurrent use.
type Model struct {
	// Force.Values, where not zero, take the place of the parameters' priors as first guesses.
	Force force.Model
	// Method is WLS unless set. EKF costs least, in time and in memory.
	Method Method
	// Window is how many tracklets an arc keeps; zero means DefaultWindow.
	Window int
	// Gate is the NIS beyond which an observation is refused; zero means tuning.TrackGate.
	Gate float64
	// StrangerGate, unless zero, refuses an observation without a fit if its chi-square is above it under the most noise.
	StrangerGate float64
	// Recent may be nil. Models with different forces must not share one.
	Recent *RecentPaths
}

// DefaultWindow is about two days of a low orbit under two radars.
const DefaultWindow = 12

// ErrDiverged says that the iteration found no bound orbit.
var ErrDiverged = errors.New("the fit does not converge")

// Estimate is a normal distribution of an object's state at one instant.
type Estimate struct {
	Epoch pipe.Time
	// Retrograde is that of orbit.Equinoctial.
	Retrograde bool
	// Parameters are those of the model that made it.
	Parameters parameter.List
	Mean       Vector
	// Root is an upper triangle, and Rootᵀ·Root the covariance of Mean.
	Root Matrix
	// Noise is the level of unmodelled errors that the object's tracklets have shown.
	Noise Noise

	// considered are errors that Root leaves out, since they do not weigh in the fit. Covariance has them too.
	considered []considered
}

func (e *Estimate) size() int { return firstParameter + len(e.Parameters) }

func elementsOf(x *Vector, retrograde bool) orbit.Equinoctial {
	return orbit.Equinoctial{Elements: *x.six(), Retrograde: retrograde}
}

// State gives the mean as a GCRF state.
func (e *Estimate) State() (orbit.State, error) {
	return elementsOf(&e.Mean, e.Retrograde).State(e.Epoch)
}

// Values gives the parameters' means and sigmas.
func (e *Estimate) Values() (values, sigmas parameter.Values) {
	for i := range e.Parameters {
		if !e.idle(i) {
			values[i], sigmas[i] = e.Mean[firstParameter+i], e.sigma(firstParameter+i)
		}
	}
	return values, sigmas
}

// idle tells whether the i-th parameter is off, or has not been switched on. It then counts as zero, and certain.
func (e *Estimate) idle(i int) bool {
	p := &e.Parameters[i]
	return p.Off || p.Process.Switched && math.Hypot(e.Mean[firstParameter+i], e.sigma(firstParameter+i)) < 10*p.Sigma
}

func (e *Estimate) sigma(component int) float64 { return e.Root.columnNorm(component) }

// AlongTrack gives the sigma of the position along the orbit, in km.
func (e *Estimate) AlongTrack() float64 { return e.sigma(longitude) * semiMajorAxis(e.Mean[motion]) }

// spread gives about the sigma of the position anywhere on the orbit, in km.
func (e *Estimate) spread() float64 {
	sum := square(e.sigma(motion) / e.Mean[motion])
	for i := range firstParameter {
		if i != motion {
			sum += square(e.sigma(i))
		}
	}
	return math.Sqrt(sum) * semiMajorAxis(e.Mean[motion])
}

// periodKnown tells whether the semi-major axis is known to a few hundred metres, which takes more than one pass.
func (e *Estimate) periodKnown() bool { return e.sigma(motion) < 1e-4*e.Mean[motion] }

func semiMajorAxis(meanMotion float64) float64 { return math.Cbrt(orbit.Mu / square(meanMotion)) }

// Covariance gives that of the GCRF state and the parameters.
func (e *Estimate) Covariance() (c Covariance, err error) {
	byElements, _, err := elementsOf(&e.Mean, e.Retrograde).Jacobians()
	if err != nil {
		return c, err
	}
	add := func(rows []Vector) {
		for _, row := range rows {
			*row.six() = byElements.Apply(row.six())
			c.addOuter(&row, e.size())
		}
	}
	add(e.Root.rows())
	for i := range e.considered {
		add(e.considered[i].shifts[:])
	}
	for i := range e.Parameters {
		if e.idle(i) {
			c.SetIndependent(i, 0)
		}
	}
	c.NoiseLevel = e.Noise.Force
	return c, nil
}

// inflate adds the covariance moreᵀ·more.
func (e *Estimate) inflate(more *Matrix) {
	for _, row := range more.rows() {
		e.Root.addRow(row)
	}
}
