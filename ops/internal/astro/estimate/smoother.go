package estimate

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/tuning"
)

// smoother is an arc's least-squares problem, linearised about its nodes' states.
//
// The unknowns are the states at all nodes, and the process noise weighs the mismatch of each leg. A Kalman filter
// forward and a Rauch-Tung-Striebel smoother back solve it exactly. A leg is integrated again only when its start has
// moved far, so a new tracklet usually costs one leg, however long the arc.
type smoother struct {
	arc                *Arc
	linearizations     []linearization
	predicted, updated []Estimate
	total              goodnessOfFit
	solved             bool // the filter has filled the estimates
}

func (a *Arc) linearized() (*smoother, error) {
	n := len(a.nodes)
	s := &smoother{arc: a, linearizations: make([]linearization, n)}
	s.predicted, s.updated = make([]Estimate, n), make([]Estimate, n)
	return s, s.linearize()
}

func (s *smoother) linearize() (err error) {
	for i := range s.linearizations {
		n := &s.arc.nodes[i]
		if n.curvature != nil && s.solved {
			s.linearizations[i], err = n.observation.linearizeUnscented(&s.updated[i])
		} else {
			s.linearizations[i], err = n.observation.linearize(&n.state, s.arc.prior.Retrograde)
		}
		if err != nil {
			return ErrDiverged
		}
	}
	return nil
}

// before gives the estimate from all that precedes a node.
func (s *smoother) before(i int) *Estimate {
	if i == 0 {
		return &s.arc.prior
	}
	return &s.updated[i-1]
}

// step predicts to a node, and updates with its observation.
func (s *smoother) step(i int, noise Noise) (fit goodnessOfFit) {
	n := &s.arc.nodes[i]
	s.predicted[i] = n.leg.predict(s.before(i), n.epoch(), noise)
	if n.curvature != nil {
		s.predicted[i].inflate(n.curvature)
	}
	s.updated[i], fit = update(&s.predicted[i], n.observation, &s.linearizations[i])
	return fit
}

// forward runs the filter over all nodes.
func (s *smoother) forward(noise Noise) goodnessOfFit {
	s.solved, s.total = true, goodnessOfFit{cost: s.arc.noiseCosts[noise.Force][noise.Bias] + s.arc.priorCost()}
	for i := range s.linearizations {
		fit := s.step(i, noise)
		s.total.chiSquare, s.total.cost = s.total.chiSquare+fit.chiSquare, s.total.cost+fit.cost
	}
	return s.total
}

// backward moves the nodes to the smoothed solution. It gives that at the prior's epoch, and the longest step.
func (s *smoother) backward() (state Vector, longest float64) {
	state = s.updated[len(s.updated)-1].Mean
	for i := len(s.linearizations) - 1; i >= 0; i-- {
		n := &s.arc.nodes[i]
		longest, n.state = max(longest, stepBetween(&state, &n.state)), state
		change := smoothingGain(s.before(i), &s.predicted[i], &n.leg.transition, state.plus(-1, &s.predicted[i].Mean))
		state = s.before(i).Mean.plus(1, &change)
	}
	return state, longest
}

// smoothed gives the estimate from all nodes at the one before that index, or at the prior's epoch.
func (s *smoother) smoothed(before int) Estimate {
	a := s.arc
	e := s.updated[len(a.nodes)-1]
	for i := len(a.nodes) - 1; i >= before && (i > 0 || !a.diffuse); i-- {
		back, later := new(s.link(i)).reversed(s.before(i), &s.predicted[i]), e
		e = *s.before(i)
		e.Mean, e.Root = back.carry(&later.Mean, &later.Root)
	}
	return e
}

// likeliestNoise searches from one level of noise for that of maximum likelihood, and leaves the filter run with it.
func (s *smoother) likeliestNoise(best Noise) Noise {
	var tried [forceLevels][biasLevels]bool
	tried[best.Force][best.Bias] = true
	least := s.total.cost
	for centre, moved := best, true; moved; centre, moved = best, best != centre {
		f, b := centre.Force, centre.Bias
		for _, next := range [...]Noise{{f + 1, b}, {f - 1, b}, {f, b + 1}, {f, b - 1}} {
			if !next.valid() || tried[next.Force][next.Bias] {
				continue
			}
			tried[next.Force][next.Bias] = true
			cost := s.forward(next).cost
			if cost < least {
				best, least = next, cost
			}
		}
	}
	s.forward(best)
	return best
}

// solve iterates the arc's nodes, legs and noise to the best fit, by the Gauss-Newton method.
func (a *Arc) solve(m *Model) (*smoother, error) {
	// A larger parameter allows more relative noise, which then calls for a smaller one. That may never converge, so
	// the size of the noise is renewed only a few times.
	const maxRounds, maxResizes = 30, 3
	s, err := a.linearized()
	noise, chosen, resizes := a.Estimate.Noise, false, 0
	for round := 0; err == nil && round < maxRounds; round++ {
		s.forward(noise)
		if chosen {
			s.likeliestPrior(noise)
			s.likeliestBridges(noise)
			noise = s.likeliestNoise(noise)
		}
		first, step := s.backward()
		if a.diffuse {
			*a.prior.Mean.six() = *first.six()
		}
		again := !(step < convergedStep)
		if step < 100*convergedStep || round%4 == 3 {
			var moved bool
			moved, err = a.reintegrate(m, &first, noise)
			if err != nil {
				break
			}
			again = again || moved
		}
		resized := !again && resizes < maxResizes && a.resizeNoise(&s.updated[len(s.updated)-1])
		if resized {
			resizes++
		} else if !again && chosen {
			a.Estimate = s.consider(len(a.nodes))
			return s, m.considerAttitude(&a.Estimate)
		}
		chosen, err = !again, s.linearize()
	}
	return nil, cmp.Or(err, ErrDiverged)
}

// resizeNoise renews the legs' relative noise if the parameters have moved much, and tells whether they have.
func (a *Arc) resizeNoise(latest *Estimate) (resized bool) {
	const much = 1.3
	_, sigmas := latest.Values()
	for i := range a.nodes {
		l := &a.nodes[i].leg
		was, values := l.noiseSize, *a.nodes[i].state.parameters()
		for j, earlier := range a.nodes[max(i-1, 0)].state.parameters() {
			values[j] = max(math.Abs(values[j]), math.Abs(earlier))
		}
		l.sizeNoise(latest.Parameters, values, sigmas, a.nodes[i].epoch())
		for j, size := range l.noiseSize[:len(latest.Parameters)] {
			if l.span != 0 && !latest.idle(j) && max(size, was[j]) > much*min(size, was[j]) {
				resized = true
			} else {
				l.noiseSize[j] = was[j]
			}
		}
	}
	return resized
}

// reintegrate renews the legs whose linearisation no longer holds, and tells whether there were any.
func (a *Arc) reintegrate(m *Model, first *Vector, noise Noise) (moved bool, err error) {
	// These are km of deviation. A transition matrix is good to a thousandth, so the errors that they allow are
	// metres, or far less than the prediction's.
	limit, far := 2*math.Sqrt(tuning.ForceScale[noise.Force]), 30.0
	if m.filters() && len(a.nodes) == 1 {
		limit = max(limit, 20)
	}
	from := first
	for i := range a.nodes {
		n := &a.nodes[i]
		if deviation := n.leg.deviation(from); n.curvature == nil && (n.leg.coarse || !(deviation < limit)) {
			if err := a.integrate(m, i, from, deviation > far); err != nil {
				return false, err
			}
			moved = true
		}
		from = &n.state
	}
	return moved, nil
}

// integrate makes the leg that leads to a node, from the given state at the one before.
func (a *Arc) integrate(m *Model, i int, state *Vector, coarse bool) (err error) {
	from, n := a.prior, &a.nodes[i]
	if from.Mean = *state; i > 0 {
		from.Epoch = a.nodes[i-1].epoch()
	}
	p := paths.Get().(*path)
	defer paths.Put(p)
	if err := p.start(m, &from, coarse, true); err != nil {
		return err
	}
	was := n.leg
	if n.leg, err = p.leg(n.epoch(), 0); err != nil {
		return err
	}
	// Process noise may have taken the object far along the path.
	const far = 1 // km
	ahead := math.Remainder(n.state[longitude]-n.leg.to[longitude], 2*math.Pi)
	if math.Abs(ahead)*semiMajorAxis(n.state[motion]) > far && n.leg.span != 0 {
		if n.leg, err = p.leg(n.epoch(), ahead/n.state[motion]); err != nil {
			return err
		}
	}
	if n.leg.bridge = was.bridge; was.span == n.leg.span {
		n.leg.noiseSize = was.noiseSize // that is for resizeNoise to change
	}
	n.leg.to[longitude] = nearestTurn(n.leg.to[longitude], n.state[longitude])
	return nil
}

func (m *Model) filters() bool { return m.Method == EKF || m.Method == UKF }

// startUp is how many tracklets a filter without a prior fits as a batch, since the first ones do not show the noise.
const startUp = 5

// slide folds into the prior the nodes that the method does not keep. A filter keeps none once the period is known.
func (a *Arc) slide(m *Model, s *smoother) {
	keep := cmp.Or(m.Window, DefaultWindow)
	started := a.Estimate.periodKnown() && (!a.diffuse || len(a.nodes) >= startUp)
	if m.filters() && started || a.nodes[0].curvature != nil {
		keep = 0
	}
	if a.log.open.Thrust || slices.ContainsFunc(a.nodes[max(0, len(a.nodes)-bridgeNodes):], bridged) {
		keep = max(keep, bridgeNodes)
	}
	gone := len(a.nodes) - keep
	if gone <= 0 {
		return
	}
	for i := range gone {
		a.keepNoiseEvidence(s, i)
		a.payOut(s, i)
	}
	a.prior, a.diffuse, a.tail, a.nodes = s.consider(gone), false, false, slices.Clone(a.nodes[gone:])
}

// keepNoiseEvidence keeps a node's evidence on the level of noise, before the node leaves the arc.
func (a *Arc) keepNoiseEvidence(s *smoother, i int) {
	var evidence noiseCosts
	for f := range evidence {
		for b := range evidence[f] {
			evidence[f][b] = s.step(i, Noise{uint8(f), uint8(b)}).cost
		}
	}
	s.step(i, a.Estimate.Noise)
	a.noiseCosts.add(&evidence)
}
