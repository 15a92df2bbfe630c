package estimate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const dawn pipe.Time = 1675987200e9

func hour(h float64) pipe.Time { return dawn.Add(seconds(h * 3600)) }

// scene makes noisy tracklets of one object, which feels a radiation pressure that the model lacks.
type scene struct {
	Model
	tb       testing.TB
	random   *rand.Rand
	solver   *iod.Solver
	forces   force.Model
	truth    *propagator.Propagator
	count    int           // detections in a tracklet
	interval time.Duration // between them; zero is 3 s
	sigma    measure.Values
	// prepare may change each station before it measures.
	prepare func(*measure.Station)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newScene(tb testing.TB, method Method) *scene {
	tb.Helper()
	orientation := earth.NewOrientation(earth.EmbeddedEOP())
	forces := force.Model{Gravity: must(force.EGM2008(8)), Earth: orientation, Tolerance: 1e-3}
	forces = forces.With(force.Drag{Atmosphere: force.HarrisPriester{}}, force.Thrust{})
	s := &scene{Model: Model{Force: forces, Method: method}, tb: tb, random: rand.New(rand.NewPCG(5, 6)), count: 11}
	s.solver, s.forces = iod.NewSolver(forces), forces.With(force.Radiation{})
	s.sigma = measure.Values{0.02, 0.02 * measure.Degree, 0.02 * measure.Degree, 0.001}
	s.forces.Values[0], s.forces.Values[3] = 0.03, 0.01
	s.launch(700, 0.005, 98)
	return s
}

// launch begins another object, with its perigee height in km and its inclination in degrees.
func (s *scene) launch(perigee, eccentricity, inclination float64) {
	uniform := s.random.Float64
	s.follow(orbit.Keplerian{
		SemiMajorAxis: (orbit.EarthRadius + perigee) / (1 - eccentricity), Eccentricity: eccentricity,
		Inclination: inclination * measure.Degree, RAAN: 6 * uniform(), ArgPerigee: 6 * uniform(), TrueAnomaly: uniform(),
	}.State(dawn))
}

func (s *scene) follow(state orbit.State) {
	s.truth = propagator.New(s.forces, state, propagator.Options{})
}

// burn speeds the object up by some km/s.
func (s *scene) burn(t pipe.Time, change float64) {
	state := must(s.truth.At(t))
	state.Velocity = state.Velocity.AddScaled(change, state.Velocity.Unit())
	s.follow(state)
}

// tracklet is seen from a station somewhere near the point below the object.
func (s *scene) tracklet(t pipe.Time) Tracklet {
	below := earth.GeodeticOf(s.Force.Earth.ITRFToGCRF(t).ApplyTransposed(must(s.truth.At(t)).Position))
	aside := func() float64 { return 0.2 * (s.random.Float64() - 0.5) }
	station := measure.NewStation("S", earth.Geodetic{Latitude: below.Latitude + aside(), Longitude: below.Longitude + aside()})
	station.Sigma = s.sigma
	if s.prepare != nil {
		s.prepare(station)
	}
	made := Tracklet{Station: station}
	for i := range s.count {
		at := must(s.truth.At(t.Add(time.Duration(i-s.count/2) * cmp.Or(s.interval, 3*time.Second))))
		from := station.At(s.Force.Earth, at.Epoch)
		values := from.Measure(at.Position, at.Velocity)
		for kind := range station.Kinds() {
			values[kind] += station.Sigma[kind] * s.random.NormFloat64()
		}
		made.Detections = append(made.Detections, measure.Detection{Time: at.Epoch, Values: values})
	}
	return made
}

// only takes all other kinds out of a tracklet.
func only(t Tracklet, kinds ...measure.Kind) Tracklet {
	for i := range t.Detections {
		for kind := range measure.Kinds {
			if !slices.Contains(kinds, kind) {
				t.Detections[i].Values[kind] = math.NaN()
			}
		}
	}
	return t
}

func (s *scene) observe(t pipe.Time) *Observation {
	made := s.tracklet(t)
	initial := s.solver.Solve(iod.MethodFit, made.Station, made.Detections)
	made.Used = initial.Used
	return must(s.Observe(made, initial.State))
}

func (s *scene) observations(hours ...float64) (all []*Observation) {
	for _, h := range hours {
		all = append(all, s.observe(hour(h)))
	}
	return all
}

func (s *scene) add(k *Track, t Tracklet) Report {
	initial := s.solver.Solve(iod.MethodFit, t.Station, t.Detections)
	*k = must(s.DecodeTrack(k.Encode())) // as od does between tracklets
	return k.Add(&s.Model, t, &initial)
}

// track adds tracklets that must all be taken without doubt.
func (s *scene) track(k *Track, hours ...float64) (last Report) {
	s.tb.Helper()
	for _, h := range hours {
		if last = s.add(k, s.tracklet(hour(h))); last.Reason != "" {
			s.tb.Fatalf("at %g h: %s", h, last.Reason)
		}
	}
	return last
}

// miss gives the position's error in km, and the state's squared error in its own covariance: 6 on average if that is honest.
func (s *scene) miss(e *Estimate) (distance, nees float64) {
	state, truth := must(e.State()), must(s.truth.At(e.Epoch))
	covariance, err := e.Covariance()
	inverse, ok := covariance.State.InverseSymmetric()
	if err != nil || !ok {
		s.tb.Fatalf("the covariance is not positive definite: %v", err)
	}
	difference := vec.Join(state.Position.Sub(truth.Position), state.Velocity.Sub(truth.Velocity))
	return state.Position.Sub(truth.Position).Norm(), inverse.Quadratic(&difference)
}

// expect fails unless the estimate is within some km of the truth, and its covariance allows the error.
func (s *scene) expect(e *Estimate, within float64) {
	s.tb.Helper()
	if distance, nees := s.miss(e); !(distance < within && nees < 35) {
		s.tb.Errorf("off by %.3f km with NEES %.1f; want under %g km", distance, nees, within)
	}
}

func eachMethod(t *testing.T, test func(*testing.T, *scene)) {
	t.Helper()
	for _, method := range []Method{WLS, EKF, UKF} {
		t.Run(string(method), func(t *testing.T) { test(t, newScene(t, method)) })
	}
}

func every(step, from, to float64) (hours []float64) {
	for h := from; h <= to; h += step {
		hours = append(hours, h)
	}
	return hours
}
