package estimate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// Arc is one orbit through a run of observations. It keeps the latest of them, and a prior that stands for the rest.
type Arc struct {
	// Estimate is at the time of the latest observation.
	Estimate Estimate
	// Count is how many observations have gone into it.
	Count int
	// ChiSquare is the goodness of fit of all of them. Its mean is DegreesOfFreedom.
	ChiSquare        float64
	DegreesOfFreedom int
	// NIS is the normalised innovation squared of the observation that was added last: its part of ChiSquare, plus the
	// cost of any rise in Noise that it caused. Its mean is that observation's DegreesOfFreedom.
	NIS float64
	// Cost is −2 ln of that observation's likelihood, but for a constant of its own. It is not stored.
	Cost float64

	prior      Estimate   // from all observations before the nodes
	diffuse    bool       // there are none, and the prior is only a first guess
	tail       bool       // the prior has taken the sigmas of its parameters' tails
	noiseCosts noiseCosts // of the observations that are in the prior
	nodes      []node
	tether     *tether // nil unless an observation has come late
	log        logbook
	fitted     Vector // the orbit at the observation that was added last; it is not stored
}

// node is an observation on the arc.
type node struct {
	observation *Observation
	state       Vector // the smoothed orbit at its time
	leg         leg    // from the node before, or from the prior
	// curvature is set where the leg is a regression over sigma points. Such a node is folded into the prior at once.
	curvature *Matrix
}

func (n *node) epoch() pipe.Time { return n.observation.State.Epoch }

// MisfitError says that an observation does not lie on an arc.
type MisfitError struct {
	// NIS is the least of any count of revolutions. It may be infinite.
	NIS float64
}

func (e *MisfitError) Error() string {
	if e.NIS > 1e8 {
		return "the tracklet is far from the orbit"
	}
	return fmt.Sprintf("the tracklet is %.0f sigma from the orbit", math.Sqrt(e.NIS))
}

// Resume gives an arc that goes on from an estimate.
func Resume(prior *Estimate) *Arc {
	return &Arc{Estimate: *prior, prior: *prior, noiseCosts: priorNoiseCosts()}
}

// ChangeForces readies a decoded arc for other forces than those that fitted it. Its legs are integrated again with
// the next observation, and its parameters, which had absorbed the old forces' errors, are no better than their size.
func (a *Arc) ChangeForces() {
	for i := range a.nodes {
		a.nodes[i].leg.coarse = true
	}
	a.tether = nil
	var sizes Vector
	*sizes.parameters() = *a.Estimate.Mean.parameters()
	more := diagonal(a.Estimate.size(), sizes)
	a.Estimate.inflate(&more)
	a.prior.inflate(&more)
}

// Observations gives those that the arc still keeps, in time order.
func (a *Arc) Observations() []*Observation {
	kept := make([]*Observation, len(a.nodes))
	for i := range a.nodes {
		kept[i] = a.nodes[i].observation
	}
	return kept
}

// Fitted gives the smoothed orbit at the epoch of an observation that the arc keeps, or has just been given.
func (a *Arc) Fitted(epoch pipe.Time) (orbit.State, error) {
	state := &a.fitted
	for i := range a.nodes {
		if a.nodes[i].epoch() == epoch {
			state = &a.nodes[i].state
		}
	}
	return elementsOf(state, a.Estimate.Retrograde).State(epoch)
}

// Begin gives the arc of one observation, which must fix a bound orbit by itself.
func (m *Model) Begin(o *Observation) (*Arc, error) {
	a, err := m.begin(o, o.State)
	if err != nil {
		return nil, err
	}
	if _, err := a.solve(m); err != nil {
		return nil, err
	}
	a.fitted = a.Estimate.Mean
	return a, nil
}

func (m *Model) begin(o *Observation, guess orbit.State) (*Arc, error) {
	prior, err := m.diffusePrior(guess)
	a := Resume(&prior)
	a.Count, a.DegreesOfFreedom, a.diffuse = 1, int(o.DegreesOfFreedom)-6, true
	a.nodes = []node{{observation: o, state: prior.Mean, leg: emptyLeg(&prior.Mean, prior.size())}}
	return a, err
}

// Extend gives the arc with one more observation, of any time. If that does not fit, the error is a *MisfitError.
// Where several counts of revolutions fit, it takes the best; Branch gives them all.
func (m *Model) Extend(a *Arc, o *Observation) (*Arc, error) {
	arcs, err := m.Branch(a, o)
	if err != nil {
		return nil, err
	}
	return arcs[0], nil
}

// Branch is Extend for each count of revolutions that fits, the best first. There is at least one, or an error.
func (m *Model) Branch(a *Arc, o *Observation) ([]*Arc, error) {
	const maxHypotheses = 4
	at, from := a.neighbour(o.State.Epoch)
	f := m.Forecast(&from)
	defer f.Close()
	predicted, err := f.At(o.State.Epoch)
	if err == nil && 4*predicted.sigma(longitude) > 2*math.Pi*maxRevolutions {
		return nil, ErrTooUncertain
	}
	hypotheses, err := f.hypotheses(o)
	if err != nil {
		return nil, err
	}
	var arcs []*Arc
	least := math.Inf(1)
	for i := range hypotheses[:min(len(hypotheses), maxHypotheses)] {
		h := &hypotheses[i]
		if i > 0 && h.ChiSquare > hypotheses[0].ChiSquare+4*tuning.TrackGate {
			break
		}
		if h.ChiSquare > tuning.HopelessGate || m.isStranger(a, f, o, h) {
			least = min(least, h.ChiSquare)
			continue
		}
		longer, err := m.join(a, at, o, h)
		if err != nil {
			continue
		}
		least = min(least, longer.NIS)
		if longer.NIS <= cmp.Or(m.Gate, tuning.TrackGate) {
			arcs = append(arcs, longer)
		}
	}
	if len(arcs) == 0 {
		return nil, &MisfitError{NIS: least}
	}
	slices.SortStableFunc(arcs, byChiSquare)
	return arcs, nil
}

// isStranger applies StrangerGate. In a crowd most fits are of strangers, and cost several times those that succeed.
// It spares an arc with a manoeuvre, whose size a fit may change, and one that has no observation to have shown its noise.
func (m *Model) isStranger(a *Arc, f *Forecast, o *Observation, h *hypothesis) bool {
	if m.StrangerGate == 0 || h.ChiSquare <= m.StrangerGate || len(a.nodes) == 0 || slices.ContainsFunc(a.nodes, bridged) {
		return false
	}
	noisy := *f
	noisy.from.Noise = Noise{Force: uint8(forceLevels - 1), Bias: max(f.from.Noise.Bias, uint8(biasLevels-2))}
	widest, err := noisy.hypothesize(o, h.Lead)
	return err == nil && widest.ChiSquare > m.StrangerGate
}

func byChiSquare(a, b *Arc) int { return cmp.Compare(a.ChiSquare, b.ChiSquare) }

// neighbour gives the index of a new node at t, and the smoothed estimate at the node before, or at the tether.
func (a *Arc) neighbour(t pipe.Time) (at int, from Estimate) {
	at, from = len(a.nodes), a.Estimate
	for at > 0 && a.nodes[at-1].epoch() > t {
		at--
	}
	if at < len(a.nodes) {
		s, err := a.linearized()
		if err != nil {
			return at, from
		}
		s.forward(a.Estimate.Noise)
		from = s.smoothed(at)
	}
	if a.tethers(t) {
		from = a.tether.end(from)
	}
	return at, from
}

// join gives the arc with an observation put in before node at.
func (m *Model) join(a *Arc, at int, o *Observation, h *hypothesis) (*Arc, error) {
	if a.isLate(o.State.Epoch) {
		return m.joinLate(a, o, h)
	}
	longer, s, err := m.insert(a, at, o, h)
	if err != nil {
		return nil, err
	}
	longer.slide(m, s)
	return longer, nil
}

// insert adds a node, solves the arc again, and sets its NIS.
func (m *Model) insert(a *Arc, at int, o *Observation, h *hypothesis) (*Arc, *smoother, error) {
	longer := *a
	longer.Count, longer.DegreesOfFreedom = a.Count+1, a.DegreesOfFreedom+int(o.DegreesOfFreedom)
	added := node{observation: o, state: h.end.Mean, leg: h.leg}
	longer.nodes = slices.Concat(a.nodes[:at], []node{added}, a.nodes[at:])
	if m.Method == UKF && len(a.nodes) == 0 && !bridged(added) {
		m.unscentedLeg(&longer.nodes[0], &a.prior)
	}
	if at < len(a.nodes) {
		// The next leg has a new beginning, and its manoeuvre may lie on either side of that.
		longer.nodes[at].leg.bridge = a.nodes[at].leg.bridge
		if at == 0 && a.diffuse {
			longer.prior.Epoch, *longer.prior.Mean.six() = o.State.Epoch, *added.state.six()
			longer.nodes[0].leg = emptyLeg(&added.state, a.prior.size())
		}
		if err := longer.integrate(m, at+1, &h.end.Mean, h.leg.coarse); err != nil {
			return nil, nil, err
		}
	}
	s, err := longer.solve(m)
	if err != nil {
		return nil, nil, err
	}
	before, err := a.linearized()
	if err != nil {
		return nil, nil, err
	}
	// The old arc is solved with both its own noise and the new, to part the misfit of the observation from the change.
	was := before.forward(a.Estimate.Noise)
	now := was
	if retuned, changed := a.withNoiseOf(&longer, at); changed {
		before.arc = retuned
		now = before.forward(longer.Estimate.Noise)
	}
	longer.NIS = s.total.chiSquare - now.chiSquare + max(0, now.cost-was.cost)
	longer.Cost = s.total.cost - was.cost
	longer.ChiSquare, longer.fitted = a.ChiSquare+longer.NIS, longer.nodes[at].state
	return &longer, s, nil
}

// withNoiseOf gives the arc with the process noise and the prior of one that has a further node at an index.
func (a *Arc) withNoiseOf(longer *Arc, at int) (retuned *Arc, changed bool) {
	retuned, changed = new(*a), a.tail != longer.tail || a.Estimate.Noise != longer.Estimate.Noise
	retuned.tail, retuned.prior.Root, retuned.nodes = longer.tail, longer.prior.Root, slices.Clone(a.nodes)
	for i := range retuned.nodes {
		l, other := &retuned.nodes[i].leg, &longer.nodes[i].leg
		if i >= at {
			other = &longer.nodes[i+1].leg
		}
		if l.span == other.span && (l.noiseSize != other.noiseSize || l.bridge != other.bridge) {
			l.noiseSize, l.bridge, changed = other.noiseSize, other.bridge, true
		}
	}
	return retuned, changed
}
