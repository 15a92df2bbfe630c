package iod

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/pipe"
)

// scene makes noisy passes under a finer force model than the solver's.
type scene struct {
	*Solver
	tb     testing.TB
	random *rand.Rand
	model  force.Model
}

func newScene(tb testing.TB) *scene {
	tb.Helper()
	orientation := earth.NewOrientation(earth.EmbeddedEOP())
	field, err := force.EGM2008(36)
	if err != nil {
		tb.Fatal(err)
	}
	truth := force.Model{Gravity: field, Earth: orientation}.With(force.Sun, force.Moon)
	model := truth
	model.Gravity = field.Truncated(20)
	return &scene{NewSolver(model), tb, rand.New(rand.NewPCG(7, 8)), truth}
}

// shape describes a kind of pass.
type shape struct {
	perigee, eccentricity float64 // height in km
	count                 int
	step                  time.Duration
	aside                 float64 // how far the station may be from below the object, in rad
	rate                  bool
	everything            bool // angle rates, biases and refraction
}

var minutePass = shape{perigee: 700, count: 61, step: time.Second, aside: 0.2}

type pass struct {
	station    *measure.Station
	detections []measure.Detection
	truth      orbit.State
}

const sceneEpoch pipe.Time = 1675987200e9

func (s *scene) pass(sh shape) pass {
	uniform := s.random.Float64
	truth := orbit.Keplerian{
		SemiMajorAxis: (orbit.EarthRadius + sh.perigee) / (1 - sh.eccentricity), Eccentricity: sh.eccentricity,
		Inclination: 2 * uniform(), RAAN: 6 * uniform(), ArgPerigee: 6 * uniform(), TrueAnomaly: 6.28 * uniform(),
	}.State(sceneEpoch)
	place := earth.GeodeticOf(s.model.Earth.ITRFToGCRF(sceneEpoch).ApplyTransposed(truth.Position))
	place = earth.Geodetic{Latitude: place.Latitude + sh.aside*(2*uniform()-1),
		Longitude: place.Longitude + sh.aside*(2*uniform()-1)}
	p := pass{station: measure.NewStation("S", place), truth: truth}
	p.station.Sigma = measure.Values{0.01, 0.01 * measure.Degree, 0.01 * measure.Degree}
	if sh.rate {
		p.station.Sigma[measure.RangeRate] = 0.001
	}
	if sh.everything {
		p.station.Sigma[measure.AzimuthRate], p.station.Sigma[measure.ElevationRate] = 1e-5, 1e-5
		p.station.Bias, p.station.Refraction = measure.Values{0.1, 1e-3, -1e-3, 0.002, 1e-4, 1e-4}, true
	}
	path := propagator.New(s.model, truth, propagator.Options{})
	for i := range sh.count {
		at, err := path.At(sceneEpoch.Add(time.Duration(i-sh.count/2) * sh.step))
		if err != nil {
			s.tb.Fatal(err)
		}
		from := p.station.At(s.model.Earth, at.Epoch)
		p.detections = append(p.detections, measure.Detection{Time: at.Epoch,
			Values: from.Measure(at.Position, at.Velocity)})
	}
	s.addNoise(p, p.station.Sigma)
	return p
}

func (s *scene) addNoise(p pass, sigma measure.Values) {
	for i := range p.detections {
		for kind := range measure.Kinds {
			p.detections[i].Values[kind] += sigma[kind] * s.random.NormFloat64()
		}
	}
}

// nees gives the error's squared length in the result's own covariance: 6 on average where that is honest.
func (s *scene) nees(r *Result, p pass) float64 {
	truth, err := propagator.New(s.model, p.truth, propagator.Options{}).At(r.State.Epoch)
	total := r.TotalCovariance()
	inverse, ok := total.InverseSymmetric()
	if err != nil || !ok {
		return math.Inf(1)
	}
	miss := difference(r.State, truth)
	return inverse.Quadratic(&miss)
}

// spoil adds size to one kind of the detections from first up to end.
func spoil(p pass, kind measure.Kind, first, end int, size float64) {
	for i := first; i < end; i++ {
		p.detections[i].Values[kind] += size
	}
}

func scaleRanges(p pass, first, end int, factor float64) {
	for i := first; i < end; i++ {
		p.detections[i].Values[measure.Range] *= factor
	}
}
