package estimate

import (
	"cmp"
	"errors"
	"math"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

var errIndefinite = errors.New("the covariance is not positive definite")

// Guess gives the estimate of a GCRF state whose position is off by about so many km on each axis, and whose velocity
// by the same share. The parameters are only first guesses, and zero means the model's.
func (m *Model) Guess(state orbit.State, values parameter.Values, sigma float64) (Estimate, error) {
	e, sigmas, err := m.firstGuess(state, values)
	share := sigma / semiMajorAxis(e.Mean[motion])
	*sigmas.six() = [...]float64{4 * share * e.Mean[motion], 2 * share, 2 * share, share, share, 2 * share}
	e.Root = diagonal(e.size(), sigmas)
	return e, err
}

// ElementSet is Guess for a state that SGP4 gave so long before or after its element set's epoch.
func (m *Model) ElementSet(state orbit.State, values parameter.Values, age time.Duration) (Estimate, error) {
	e, sigmas, err := m.firstGuess(state, values)
	days := age.Abs().Hours() / 24
	period := math.Hypot(tuning.ElementSetMotion, (tuning.AgeMotion+tuning.AgeMotionSquared*days)*days)
	shape := math.Hypot(tuning.ElementSetShape, tuning.AgeShape*days)
	along := math.Hypot(tuning.ElementSetLongitude, (tuning.AgeLongitude+tuning.AgeLongitudeSquared*days)*days)
	*sigmas.six() = [...]float64{period * e.Mean[motion], shape, shape, shape, shape, along}
	e.Root = diagonal(e.size(), sigmas)
	return e, err
}

// Prior gives the estimate of a GCRF state with its covariance. A parameter without a variance is as for Guess.
func (m *Model) Prior(state orbit.State, values parameter.Values, covariance *Covariance) (Estimate, error) {
	e, sigmas, err := m.firstGuess(state, values)
	if err != nil {
		return e, err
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
	for i, p := range m.Force.Parameters {
		if state.PerigeeRadius()-orbit.EarthRadius > p.Tail.Above {
			sigmas[firstParameter+i] = max(sigmas[firstParameter+i], p.Tail.Sigma)
		}
	}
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

// priorCost is −2 ln of the odds on the prior's kind.
func (a *Arc) priorCost() float64 {
	if a.tail {
		return tuning.TailCost
	}
	return 0
}

// likeliestPrior chooses between the usual sigmas of the guessed parameters and those of their tails. One normal
// distribution cannot serve both: it would refuse a foil, or leave every other orbit needlessly uncertain.
func (s *smoother) likeliestPrior(noise Noise) {
	a, was := s.arc, s.total.cost
	if a.Count > len(a.nodes) {
		return // the prior is no longer a guess
	}
	root := a.prior.Root
	for i, p := range a.prior.Parameters {
		switch sigma := &a.prior.Root.row[firstParameter+i][firstParameter+i]; {
		case p.Tail.Above == 0:
		case a.tail && *sigma == p.Tail.Sigma:
			*sigma = p.Sigma
		case !a.tail && *sigma > 0.99*p.Sigma && *sigma < 0.99*p.Tail.Sigma: // it has not been measured
			*sigma = p.Tail.Sigma
		}
	}
	if a.prior.Root == root {
		return
	}
	a.tail = !a.tail
	if !(s.forward(noise).cost < was) {
		a.tail, a.prior.Root = !a.tail, root
		s.forward(noise)
	}
}
