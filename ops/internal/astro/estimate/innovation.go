package estimate

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Innovation is six equations in some biases, with the orbit eliminated. They are independent and of unit variance.
type Innovation struct {
	Residuals vec.V6
	// ByBias has the partials by each bias.
	ByBias []vec.V6
}

// innovations gives the filter's whitened innovation at each node, with its partials by so many biases. That is the
// second stage of Friedland's filter (1969). Each innovation lasts only for its call.
func (a *Arc) innovations(biases int, effectOf func(node, bias int) effect, each func(node int, v *Innovation)) error {
	s, err := a.linearized()
	if err != nil {
		return err
	}
	s.forward(a.Estimate.Noise)
	shifts := make([]Vector, biases) // how each bias moves the filter's estimate
	v := Innovation{ByBias: make([]vec.V6, biases)}
	for i := range a.nodes {
		n, l := &a.nodes[i], &s.linearizations[i]
		var spread Matrix
		v.Residuals, spread = innovate(&s.predicted[i], &n.observation.levels[a.Estimate.Noise.Bias], l)
		for j := range shifts {
			shifts[j] = n.leg.transition.apply(&shifts[j])
			v.ByBias[j] = whiten(&spread, s.absorb(i, &shifts[j], effectOf(i, j)))
		}
		each(i, &v)
	}
	return nil
}

// innovate gives an observation's whitened innovation, and the root of the covariance that whitened it.
func innovate(predicted *Estimate, e *equations, l *linearization) (whitened vec.V6, spread Matrix) {
	away := predicted.Mean.plus(-1, &l.about)
	offset := l.slope.Apply(away.six())
	offset.Accumulate(1, &l.offset)
	innovation := e.right
	innovation.Accumulate(-1, new(e.root.Apply(&offset)))
	spread = identity(firstParameter)
	for _, row := range predicted.Root.rows() {
		spread.addRow(extend(e.root.Apply(new(l.slope.Apply(row.six())))))
	}
	return whiten(&spread, innovation), spread
}

func whiten(spread *Matrix, v vec.V6) vec.V6 { return *new(spread.solveTransposed(extend(v))).six() }

// Innovations gives the equations that an arc sets on its stations' biases, and what each tracklet shows by itself.
//
// Members are all of the arc's observations in time order. The biases of the i-th begin at column StationSize·sites[i].
// The partials last only for one call of each.
func (a *Arc) Innovations(members []*Biased, sites []int, each func(residual float64, partials []float64)) error {
	level, partials := a.Estimate.Noise.Bias, make([]float64, StationSize*(slices.Max(sites)+1))
	effectOf := func(i, j int) (e effect) {
		if j/StationSize == sites[i] {
			e = members[i].effects[level][j%StationSize]
		}
		return e
	}
	return a.innovations(len(partials), effectOf, func(i int, v *Innovation) {
		for k, residual := range v.Residuals {
			for j := range partials {
				partials[j] = v.ByBias[j][k]
			}
			each(residual, partials)
		}
		for _, e := range members[i].within[level] {
			clear(partials)
			for bias := range StationSize {
				partials[StationSize*sites[i]+bias] = e.partials[columnOf(bias)]
			}
			each(e.residual, partials)
		}
	})
}

// Clue gives what the observation at an epoch adds, to those that the arc keeps before it, on the errors of their
// stations' lasting biases. There are LastingBiases columns for each of the eras. Known gives the biases of an era as
// they are now known. There is no clue unless it knows them all.
//
// The arc's prior is set aside, since nothing tells any more which biases went into it.
func (a *Arc) Clue(epoch pipe.Time, known func(era int) (Lasting, bool)) (clue *Innovation, eras []int) {
	last := slices.IndexFunc(a.nodes, func(n node) bool { return n.epoch() == epoch })
	if last < 1 {
		return nil, nil
	}
	level, learnt := a.Estimate.Noise.Bias, make([]effect, last+1)
	for i := range learnt {
		l := a.nodes[i].observation.lasting
		if l == nil {
			return nil, nil
		}
		now, ok := known(l.era)
		if !ok {
			return nil, nil
		}
		for k := range now {
			learnt[i].Accumulate(now[k]-l.applied[k], &l.effects[level][k])
		}
		if !slices.Contains(eras, l.era) {
			eras = append(eras, l.era)
		}
	}
	// One more column takes out what has been learnt of the biases since each observation was reduced.
	columns := LastingBiases * len(eras)
	effectOf := func(i, j int) (e effect) {
		switch l := a.nodes[i].observation.lasting; {
		case j == columns:
			return learnt[i]
		case eras[j/LastingBiases] == l.era:
			return l.effects[level][j%LastingBiases]
		}
		return e
	}
	const loose = 0.01 // of the radius: far more than one tracklet leaves open
	alone := *a
	alone.nodes = a.nodes[:last+1]
	alone.prior.inflate(new(diagonal(a.prior.size(), Vector{loose * a.prior.Mean[motion], loose, loose, loose, loose, loose})))
	err := alone.innovations(columns+1, effectOf, func(i int, v *Innovation) {
		if i == last {
			clue = &Innovation{v.Residuals, v.ByBias[:columns]}
			clue.Residuals.Accumulate(-1, &v.ByBias[columns])
		}
	})
	if err != nil {
		return nil, nil
	}
	return clue, eras
}

// Miss gives an observation's residuals before the fit, with their partials by a step in each of its station's lasting
// biases. The prediction allows for a storm that has not shown yet. It gives nil if there is none, or no such biases.
func (m *Model) Miss(a *Arc, o *Observation) *Innovation {
	if o.lasting == nil {
		return nil
	}
	_, near := a.neighbour(o.State.Epoch)
	e := near.wary()
	f := m.Forecast(e)
	defer f.Close()
	if f.err != nil {
		return nil
	}
	lead, err := f.path.lead(o.State.Epoch, o.State.Position, 0)
	if err != nil {
		return nil
	}
	leg, err := f.leg(o.State.Epoch, lead)
	if err != nil {
		return nil
	}
	// A short tracklet's own orbit is too rough to linearise about: 50 m/s of error would bend the miss by 300 m. The
	// predicted one is taken where the object was seen, and turned with the Earth as if the lead were a clock's error.
	about, err := f.path.at(o.State.Epoch.Add(seconds(lead)), leg.to[longitude]+lead*leg.to[motion])
	if err != nil {
		return nil
	}
	about, predicted := turnedWithEarth(&about, e.Retrograde, -lead), leg.predict(e, o.State.Epoch, e.Noise)
	l, err := o.linearize(&about, e.Retrograde)
	if err != nil {
		return nil
	}
	// The partials by the clock leave out the Earth's flattening.
	const j2 = 1e-3
	slack := j2 * lead * about[motion]
	predicted.inflate(new(diagonal(e.size(), Vector{slack * about[motion], slack, slack, slack, slack, slack})))
	residuals, spread := innovate(&predicted, &o.levels[e.Noise.Bias], &l)
	miss := &Innovation{Residuals: residuals}
	for _, by := range o.lasting.effects[e.Noise.Bias] {
		miss.ByBias = append(miss.ByBias, whiten(&spread, by))
	}
	// The observation's partials by the clock hold its own rough velocity, whose error would grow with the step.
	perSecond := new(turnedWithEarth(&about, e.Retrograde, 1)).plus(-1, &about)
	perSecond[longitude] -= about[motion]
	predicted.Mean = predicted.Mean.plus(1, &perSecond)
	shifted, _ := innovate(&predicted, &o.levels[e.Noise.Bias], &l)
	miss.ByBias[LastingClock] = residuals
	miss.ByBias[LastingClock].Accumulate(-1, &shifted)
	if math.IsNaN(residuals.Dot(&residuals)) {
		return nil
	}
	return miss
}

// turnedWithEarth gives an orbit that has turned with the Earth for some seconds.
func turnedWithEarth(x *Vector, retrograde bool, span float64) Vector {
	return extend(elementsOf(x, retrograde).Turned(span * earth.SpinRate).Elements)
}

// wary gives the estimate with the errors of its stations' own biases, and with parameters that may have changed.
func (e *Estimate) wary() *Estimate {
	wide := *e
	for i := range e.considered {
		if c := &e.considered[i]; c.station != "" && c.station != allStations {
			for _, shift := range c.shifts {
				wide.Root.addRow(shift)
			}
		}
	}
	var storm Vector
	*storm.parameters() = *e.Mean.parameters()
	wide.inflate(new(diagonal(e.size(), storm.scaled(tuning.UnseenStorm))))
	return &wide
}
