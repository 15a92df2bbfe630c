package estimate

import (
	"cmp"
	"errors"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

var errIndefinite = errors.New("the covariance is not positive definite")

// Prior gives the estimate that a GCRF state stands for. Where the covariance is nil the state is taken to be as good
// as a fresh element set. A parameter without a variance is only a first guess, and zero then means the model's.
func (m *Model) Prior(state orbit.State, values parameter.Values, covariance *Covariance) (Estimate, error) {
	e, sigmas, err := m.firstGuess(state, values)
	if err != nil {
		return e, err
	}
	if covariance == nil {
		const shape = tuning.ElementSetShape
		*sigmas.six() = [...]float64{
			tuning.ElementSetMotion * e.Mean[motion], shape, shape, shape, shape, tuning.ElementSetLongitude,
		}
		e.Root = diagonal(e.size(), sigmas)
		return e, nil
	}
	c := *covariance
	e.Noise.Force = c.NoiseLevel
	for i := range e.Parameters {
		if at := firstParameter + i; c.Variance(i) == 0 || e.Parameters[i].Off {
			c.SetIndependent(i, sigmas[at])
		} else {
			e.Mean[at] = values[i]
		}
	}
	_, byState, err := elementsOf(&e.Mean, e.Retrograde).Jacobians()
	if err != nil {
		return e, err
	}
	// The Cholesky factor is mapped, not the covariance, whose smallest eigenvalues would be lost in rounding.
	root, ok := c.cholesky(e.size(), 0)
	for i, row := range root.rows() {
		if !ok || row[i] == 0 {
			return e, errIndefinite
		}
		e.Root.addRow(join(byState.Apply(row.six()), *row.parameters()))
	}
	return e, nil
}

// firstGuess gives an estimate with no covariance yet, and the sigmas of its parameters before any measurement.
func (m *Model) firstGuess(state orbit.State, values parameter.Values) (e Estimate, sigmas Vector, err error) {
	elements, err := state.Equinoctial(state.Retrograde())
	means, sigmas := m.parameterPriors(values)
	e = Estimate{Epoch: state.Epoch, Retrograde: elements.Retrograde, Parameters: m.Force.Parameters}
	e.Mean, e.Root.size = join(elements.Elements, *means.parameters()), e.size()
	return e, sigmas, err
}

// parameterPriors sets only the parameters of its vectors. A value of zero stands for the model's own.
func (m *Model) parameterPriors(values parameter.Values) (means, sigmas Vector) {
	for i, p := range m.Force.Parameters {
		if values[i] = cmp.Or(values[i], m.Force.Values[i], p.Prior); p.Off {
			values[i] = 0
		}
		sigmas[firstParameter+i] = m.Force.Parameters.GuessSigma(i, values, *sigmas.parameters())
	}
	return join(vec.V6{}, values), sigmas
}

// diffusePrior gives a prior that says next to nothing of the orbit, but keeps every step of an iteration finite.
func (m *Model) diffusePrior(guess orbit.State) (Estimate, error) {
	e, sigmas, err := m.firstGuess(guess, parameter.Values{})
	*sigmas.six() = [...]float64{e.Mean[motion], 1, 1, 1, 1, 1}
	e.Root = diagonal(e.size(), sigmas)
	return e, err
}

// Age inflates the prior of a state that SGP4 gave so long before or after its element set's epoch.
func (e *Estimate) Age(age time.Duration) {
	days := age.Abs().Hours() / 24
	period := (tuning.AgeMotion + tuning.AgeMotionSquared*days) * days * e.Mean[motion]
	shape, along := tuning.AgeShape*days, (tuning.AgeLongitude+tuning.AgeLongitudeSquared*days)*days
	more := diagonal(e.size(), Vector{period, shape, shape, shape, shape, along})
	e.inflate(&more)
}
