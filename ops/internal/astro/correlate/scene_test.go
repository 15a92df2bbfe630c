package correlate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const start pipe.Time = 1675987200e9

func hours(h float64) pipe.Time { return start.Add(time.Duration(h * float64(time.Hour))) }

// scene makes noisy tracklets of numerically integrated orbits, each from a radar near the ground track.
type scene struct {
	*Model
	t       *testing.T
	random  *rand.Rand
	lastKey int64
}

func newScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	field, err := force.EGM2008(20)
	if err != nil {
		t.Fatal(err)
	}
	forces := force.Model{Gravity: field, Earth: earth.NewOrientation(earth.EmbeddedEOP()), Tolerance: 1e-3}
	model := NewModel(forces.With(force.Sun, force.Moon, force.Drag{Atmosphere: force.HarrisPriester{}}))
	return &scene{Model: model, t: t, random: rand.New(rand.NewPCG(3, 4))}
}

// circling gives a state from the height of perigee in km, the eccentricity and the inclination in degrees.
func (s *scene) circling(perigee, eccentricity, inclination float64) orbit.State {
	angle := func() float64 { return 2 * math.Pi * s.random.Float64() }
	return orbit.Keplerian{
		SemiMajorAxis: (orbit.EarthRadius + perigee) / (1 - eccentricity), Eccentricity: eccentricity,
		Inclination: inclination * measure.Degree, RAAN: angle(), ArgPerigee: angle(), TrueAnomaly: angle(),
	}.State(start)
}

func (s *scene) noise(sigma float64) vec.V3 {
	return vec.V3{X: s.random.NormFloat64(), Y: s.random.NormFloat64(), Z: s.random.NormFloat64()}.Scale(sigma)
}

func (s *scene) path(state orbit.State, drag float64) *propagator.Propagator {
	forces := s.Force
	forces.Values[0] = drag
	return propagator.New(forces, state, propagator.Options{})
}

func (s *scene) at(path *propagator.Propagator, t pipe.Time) orbit.State {
	state, err := path.At(t)
	if err != nil {
		s.t.Fatal(err)
	}
	return state
}

// see gives a prepared tracklet of some detections, three seconds apart.
func (s *scene) see(path *propagator.Propagator, at pipe.Time, detections int) *Tracklet {
	place := earth.GeodeticOf(s.Force.Earth.ITRFToGCRF(at).ApplyTransposed(s.at(path, at).Position.Add(s.noise(400))))
	place.Height = 0
	station := measure.NewStation("radar", place)
	station.Sigma = measure.Values{0.02, 0.02 * measure.Degree, 0.02 * measure.Degree, 0.001}
	return s.seeFrom(station, path, at, detections)
}

func (s *scene) seeFrom(station *measure.Station, path *propagator.Propagator, at pipe.Time, detections int) *Tracklet {
	s.lastKey++
	t := &Tracklet{Key: s.lastKey, Tracklet: estimate.Tracklet{Station: station}}
	for i := range detections {
		d := measure.Detection{Time: at.Add(time.Duration(i) * 3 * time.Second)}
		state, from := s.at(path, d.Time), station.At(s.Force.Earth, d.Time)
		d.Values = from.Measure(state.Position, state.Velocity)
		for kind, sigma := range station.Sigma[:measure.Kinds] {
			d.Values[kind] += sigma * s.random.NormFloat64()
		}
		t.Detections = append(t.Detections, d)
	}
	s.Prepare(t)
	return t
}

func (s *scene) tracklets(path *propagator.Propagator, at ...float64) (tracklets []*Tracklet) {
	for _, h := range at {
		tracklets = append(tracklets, s.see(path, hours(h), 11))
	}
	return tracklets
}

// ledger follows a catalogue's events.
type ledger struct {
	*Catalog
	owners map[int64]int64 // objects by tracklet
}

func (s *scene) ledger() *ledger { return &ledger{New(s.Model), map[int64]int64{}} }

// add gives the decision on the last of the tracklets.
func (l *ledger) add(tracklets ...*Tracklet) (last Decision) {
	for _, t := range tracklets {
		for _, e := range slices.Clone(l.Add(t)) {
			if e.Tracklet == t {
				last = e.Decision
			}
			if e.Tracklet != nil {
				l.owners[e.Tracklet.Key] = e.Object
				continue
			}
			for tracklet, owner := range l.owners {
				if owner == e.Others[0] {
					l.owners[tracklet] = e.Object
				}
			}
		}
	}
	return last
}

// know puts in an object that is fitted to some tracklets.
func (l *ledger) know(s *scene, key int64, seeded bool, tracklets []*Tracklet) {
	arc, fits, _ := s.Refit(nil, tracklets)
	if len(fits) != len(tracklets) {
		s.t.Fatalf("%d of %d tracklets fit", len(fits), len(tracklets))
	}
	l.Put(Object{Key: key, Arc: arc, Seeded: seeded})
	for _, t := range tracklets {
		l.owners[t.Key] = key
	}
}
