package estimate

import (
	"errors"
	"math"
	"sync"

	"orbpipe/ops/internal/astro/linearize"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Tracklet is one station's detections in time order.
type Tracklet struct {
	Station    *measure.Station
	Detections []measure.Detection
	// Used tells which detections count. Nil means all.
	Used []bool
}

// Epoch gives the true time of the middle detection.
func (t *Tracklet) Epoch() pipe.Time {
	return t.Station.Reception(t.Detections[len(t.Detections)/2].Time)
}

func (t *Tracklet) uses(i int) bool { return t.Used == nil || t.Used[i] }

func (t *Tracklet) usedCount() (count int) {
	for i := range t.Detections {
		if t.uses(i) {
			count++
		}
	}
	return count
}

// Observation is a tracklet reduced to equations in the state at one instant. Its size does not depend on the
// tracklet's length.
type Observation struct {
	// Station is the name of the one that made it.
	Station string
	// State is the one that the tracklet was linearised about.
	State orbit.State
	// DegreesOfFreedom is how many components of a state it tests, at most six.
	DegreesOfFreedom uint8

	site    vec.V6                // the station's GCRF state
	levels  [biasLevels]equations // for each of tuning.PassBias
	lasting *lasting              // nil where the station's biases play no part
}

// equations give −2 ln of a tracklet's likelihood as |right − root·(state − State)|² + rest.
type equations struct {
	root  vec.M6
	right vec.V6
	rest  float64
}

// ErrNoMeasurement says that a tracklet holds nothing that its station fits.
var ErrNoMeasurement = errors.New("no detection has a measurement that can be used")

// Observe reduces a tracklet about a state that is near the truth and within its span, such as its initial orbit.
func (m *Model) Observe(t Tracklet, about orbit.State) (*Observation, error) {
	rows, err := m.linearize(&t, about, 0)
	if err != nil {
		return nil, err
	}
	return m.reduce(&t, about, rows)
}

// row is the equation of one measurement of a tracklet.
type row struct {
	equation  // divided by sigma
	sigma     float64
	detection int
	time      float64 // s from the epoch
}

type rowsByKind [measure.MaxKinds][]row

var linearizers = sync.Pool{New: func() any { return new(linearize.Linearizer) }}

// linearize gives the rows of every detection, used or not. Spread is how far off, in km, the orbit may still be once
// it has taken them. Their sigmas allow for the square of that, since they are never linearised again.
func (m *Model) linearize(t *Tracklet, about orbit.State, spread float64) (*rowsByKind, error) {
	l := linearizers.Get().(*linearize.Linearizer)
	defer linearizers.Put(l)
	// A pass is too short for the estimated forces to show, and the state may be a trial one in thick air.
	forces := m.Force.WithoutParameters()
	forces.Tolerance = propagator.DefaultTolerance
	l.Start(forces, about, t.Station, t.Detections, linearize.Options{
		ReferenceError: tuning.ReferenceError, IgnoreReentry: true,
	})
	var byKind rowsByKind
	_, spin := m.Force.Earth.Attitude(about.Epoch)
	clock := linearize.ClockShift(about, spin)
	distance := about.Position.Sub(t.Station.At(m.Force.Earth, about.Epoch).Position).Norm()
	// The error of second order is smooth, so it does not average out over the detections.
	bend := math.Sqrt(float64(len(t.Detections))) * spread * spread / (2 * distance)
	for i := range t.Detections {
		rows, err := l.Rows(&t.Detections[i])
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			since := t.Station.Reception(t.Detections[i].Time).Sub(about.Epoch)
			e := equation{residual: r.Residual}
			copy(e.partials[:], r.Partials[:])
			e.partials[columnOf(Clock)], e.partials[columnOf(int(r.Kind))] = r.Partials.Dot(&clock), 1/r.Sigma
			byPosition, _ := r.Partials.Split()
			wider := math.Sqrt(1 + bend*bend*byPosition.Dot(byPosition))
			byKind[r.Kind] = append(byKind[r.Kind], row{e.scaled(1 / wider), r.Sigma * wider, i, since.Seconds()})
		}
	}
	return &byKind, nil
}

// reduce compresses the used rows into an Observation.
func (m *Model) reduce(t *Tracklet, about orbit.State, rows *rowsByKind) (*Observation, error) {
	site := t.Station.At(m.Force.Earth, about.Epoch)
	o := &Observation{Station: t.Station.Name, State: about, lasting: lastingOf(t.Station)}
	o.site = vec.Join(site.Position, site.Velocity)
	size, finite := withoutBiases, true
	if o.lasting != nil {
		size = withLasting
	}
	count := reduceLevels(t, rows, size, func(level int, r *reduction) {
		e := r.ofState()
		o.levels[level], finite = e, finite && e.rest+e.right.Dot(&e.right) < math.MaxFloat64
		for k := range size - firstParameter {
			o.lasting.effects[level][k] = r.effectOf(firstParameter + k)
		}
	})
	switch {
	case count == 0:
		return nil, ErrNoMeasurement
	case !finite:
		return nil, ErrDiverged
	}
	o.DegreesOfFreedom = uint8(min(count, 6))
	return o, nil
}

// reduceLevels reduces the used rows in so many unknowns, and counts them. A pass's bias in each kind is eliminated, at
// each of its levels.
func reduceLevels(t *Tracklet, rows *rowsByKind, size int, each func(level int, r *reduction)) (count int) {
	free := reduction{size: size} // the equations that no such bias affects
	var trends []trend
	for kind := range rows {
		var used []row
		for _, r := range rows[kind] {
			if t.uses(r.detection) {
				used = append(used, r)
			}
		}
		var rateBias float64 // that of a rate is taken to last only for the pass
		if measure.Kind(kind) >= measure.PositionKinds && len(used) > 0 {
			rateBias = t.Station.BiasSigma[kind] / used[0].sigma
		}
		trends, count = append(trends, detrend(used, rateBias, &free)...), count+len(used)
	}
	_, sigmas := LastingOf(t.Station)
	var all reduction
	for level, bias := range tuning.PassBias {
		all = free
		for _, part := range trends {
			variance := 1 + part.gain*square(max(bias, part.leastBias))
			all.add(part.scaled(1 / math.Sqrt(variance)))
			all.rest += math.Log(variance)
		}
		if sigmas != (Lasting{}) {
			all.loosen(&sigmas)
		}
		each(level, &all)
	}
	return count
}

// trend is the equation in the mean of one kind's rows, or in their slope: the two that a pass's bias affects.
type trend struct {
	equation
	gain      float64 // the variance that a bias of one sigma adds
	leastBias float64 // in sigmas
}

// detrend splits one kind's rows into their trends and the rest, which goes to free. It changes the rows.
func detrend(rows []row, knownBias float64, free *reduction) []trend {
	if len(rows) == 0 {
		return nil
	}
	count := float64(len(rows))
	var middle, spread float64
	for i := range rows {
		middle += rows[i].time / count
	}
	for i := range rows {
		spread += square(rows[i].time - middle)
	}
	trends := []trend{project(rows, func(*row) float64 { return 1 / math.Sqrt(count) })}
	trends[0].gain = count
	if spread > 1e-6 {
		slope := func(r *row) float64 { return (r.time - middle) / math.Sqrt(spread) }
		trends = append(trends, project(rows, slope))
		trends[1].gain = min(spread/square(tuning.PassBiasTime), count)
	}
	weight, leastBias := weigh(rows, count-float64(len(trends)))
	free.rest -= 2 * count * math.Log(weight)
	for i := range rows {
		free.add(rows[i].scaled(weight))
	}
	for i := range trends {
		t := &trends[i]
		t.equation, t.leastBias = t.scaled(weight), max(leastBias, knownBias*weight)
	}
	return trends
}

// project removes from the rows their component along a unit vector over the rows, and gives that component.
func project(rows []row, pattern func(*row) float64) (t trend) {
	for i := range rows {
		t.add(pattern(&rows[i]), &rows[i].equation)
	}
	for i := range rows {
		rows[i].add(-pattern(&rows[i]), &t.equation)
	}
	return t
}

// weigh compares the scatter of detrended rows with their sigma. If it is larger than chance explains, their weight is
// lowered. If it is much smaller, the sigma is taken to stand mostly for a bias.
func weigh(rows []row, degreesOfFreedom float64) (weight, leastBias float64) {
	if degreesOfFreedom < 1 {
		return 1, 0
	}
	var variance float64
	for i := range rows {
		variance += square(rows[i].residual) / degreesOfFreedom
	}
	// The cube root of a χ² is nearly normal (Wilson and Hilferty, 1931).
	spread := 2 / (9 * degreesOfFreedom)
	switch deviate := (math.Cbrt(variance) - 1 + spread) / math.Sqrt(spread); {
	case deviate > tuning.ExcessScatter:
		return 1 / math.Sqrt(variance), 0
	case deviate < tuning.DeficientScatter:
		return 1, math.Sqrt(1 - variance)
	}
	return 1, 0
}
