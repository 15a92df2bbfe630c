package estimate

import (
	"slices"

	"orbpipe/pipe"
)

// An observation that is older than an arc's prior is late. Late ones tend to come in runs, as from a backlog, so the
// arc keeps the state at the last of them, tied to its prior. The next is then predicted from there, and costs the
// integration of hours, not of weeks. This is fixed-point smoothing (Meditch, 1967), with the prior as the fixed point.

// link is a linear relation with noise: x gives to + transition·(x − from), with the covariance noiseᵀ·noise.
type link struct {
	from, to          Vector
	transition, noise Matrix
}

// tether gives the state at the last late observation from that at the prior's epoch.
type tether struct {
	link
	epoch pipe.Time
}

// link gives that from the state before a node to its own.
func (s *smoother) link(i int) link {
	n, predicted := &s.arc.nodes[i], &s.predicted[i]
	k := link{n.leg.from, n.leg.to, n.leg.transition, Matrix{size: predicted.size()}}
	if n.curvature != nil {
		k.noise = *n.curvature
	}
	n.leg.addProcessNoise(&k.noise, predicted.Parameters, predicted.Noise)
	return k
}

// carry gives the distribution that follows from a mean and the root of its covariance.
func (k *link) carry(mean *Vector, root *Matrix) (Vector, Matrix) {
	carried := k.noise
	for i := range root.rows() {
		carried.addRow(k.transition.apply(&root.row[i]))
	}
	return k.to.plus(1, new(k.transition.apply(new(mean.plus(-1, &k.from))))), carried
}

// then gives the link through both.
func (k *link) then(next *link) link {
	both := link{from: k.from, transition: Matrix{size: k.transition.size}}
	both.to, both.noise = next.carry(&k.to, &k.noise)
	for i := range both.transition.rows() {
		both.transition.row[i] = k.transition.applyTransposed(&next.transition.row[i])
	}
	return both
}

// reversed gives the start from the end, where start has led to predicted (Rauch, Tung and Striebel, 1965).
func (k *link) reversed(start, predicted *Estimate) link {
	gain := func(change Vector) Vector { return smoothingGain(start, predicted, &k.transition, change) }
	back := link{from: predicted.Mean, to: start.Mean, transition: identity(start.size()), noise: Matrix{size: start.size()}}
	back.transition.changeColumns(gain)
	// Joseph's form: a sum of squares.
	for i, row := range start.Root.rows() {
		back.noise.addRow(row.plus(-1, new(gain(k.transition.apply(&row)))))
		back.noise.addRow(gain(k.noise.row[i]))
	}
	return back
}

// given gives the link once an observation has been made at its end, whose estimate is like this one.
func (k *link) given(like Estimate, o *Observation, l *linearization) link {
	like.Mean, like.Root = k.to, k.noise
	end, _ := update(&like, o, l)
	root, known := &o.levels[like.Noise.Bias].root, link{k.from, end.Mean, k.transition, end.Root}
	known.transition.changeColumns(func(column Vector) Vector {
		seen := root.Apply(new(l.slope.Apply(column.six())))
		weighted := end.Root.apply(new(extend(l.slope.ApplyTransposed(new(root.ApplyTransposed(&seen))))))
		return column.plus(-1, new(end.Root.applyTransposed(&weighted)))
	})
	return known
}

func (a *Arc) isLate(t pipe.Time) bool { return a.Count > len(a.nodes) && t < a.prior.Epoch }

// tethers tells whether t is late, and nearer to the tether than to the prior.
func (a *Arc) tethers(t pipe.Time) bool {
	return a.tether != nil && a.isLate(t) && t.Sub(a.tether.epoch).Abs() < a.prior.Epoch.Sub(t)
}

// end gives the estimate at the tether's epoch from one at the prior's.
func (k *tether) end(e Estimate) Estimate {
	e.Epoch, e.considered = k.epoch, nil
	e.Mean, e.Root = k.carry(&e.Mean, &e.Root)
	return e
}

// Late gives the estimate at the last late observation, from all but those that the arc keeps. It may be nil.
func (a *Arc) Late() *Estimate {
	if a.tether == nil {
		return nil
	}
	e := a.tether.end(a.prior)
	e.Noise = a.Estimate.Noise
	return &e
}

// Nearest gives the estimate from which to predict to t.
func (a *Arc) Nearest(t pipe.Time) *Estimate {
	if !a.tethers(t) {
		return &a.Estimate
	}
	_, from := a.neighbour(t)
	return &from
}

// joinLate adds a late observation. The estimate at the prior or the tether is propagated to it and updated, and the
// result is smoothed to the prior's epoch.
func (m *Model) joinLate(a *Arc, o *Observation, h *hypothesis) (*Arc, error) {
	alone := Arc{Count: a.Count, prior: a.prior, noiseCosts: a.noiseCosts}
	tethered := a.tethers(o.State.Epoch)
	if tethered {
		alone.prior = a.tether.end(a.prior)
	}
	alone.Estimate = alone.prior
	alone.Estimate.Noise = a.Estimate.Noise
	late, s, err := m.insert(&alone, 0, o, h)
	if err != nil {
		return nil, err
	}
	late.keepNoiseEvidence(s, 0)
	whole, updated := s.link(0), &s.updated[0]
	if tethered {
		whole = a.tether.then(&whole)
	}
	longer, back := *a, whole.reversed(&a.prior, &s.predicted[0])
	longer.prior.Mean, longer.prior.Root = back.carry(&updated.Mean, &updated.Root)
	longer.tether = &tether{whole.given(*updated, o, &s.linearizations[0]), o.State.Epoch}
	longer.noiseCosts = late.noiseCosts
	longer.Count, longer.DegreesOfFreedom = a.Count+1, a.DegreesOfFreedom+int(o.DegreesOfFreedom)
	longer.ChiSquare, longer.NIS, longer.Cost, longer.fitted = a.ChiSquare+late.NIS, late.NIS, late.Cost, late.fitted
	if len(a.nodes) == 0 {
		longer.prior.Noise = late.Estimate.Noise
		longer.Estimate = longer.prior
		return &longer, m.considerAttitude(&longer.Estimate)
	}
	longer.nodes = slices.Clone(a.nodes)
	_, err = longer.solve(m)
	return &longer, err
}

// payOut ties the tether to a node that is about to become the prior, or drops it once it is too long to be of use.
func (a *Arc) payOut(s *smoother, i int) {
	if a.tether == nil || a.nodes[i].epoch().Sub(a.tether.epoch) > LongestGap {
		a.tether = nil
		return
	}
	back := new(s.link(i)).reversed(s.before(i), &s.predicted[i])
	a.tether = &tether{back.then(&a.tether.link), a.tether.epoch}
}
