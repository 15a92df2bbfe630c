package estimate_test

// This file adds a force and a kind of measurement that the product does not have, with no change to any other file.

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// leak is a made-up push across the orbit's plane, towards the Earth's north and south in turn. It turns the plane.
type leak struct{ process parameter.Process }

const leakSigma = 1e-7 // km/s²

func (l leak) Parameters() parameter.List {
	return parameter.List{{Name: "leak", Unit: "km/s²", Owner: parameter.Object, Sigma: leakSigma, Process: l.process}}
}

func (leak) Events() []force.Event { return nil }

func (leak) Accelerate(_ *force.Instant, position, velocity vec.V3, values []float64, sum *force.Acceleration) {
	perUnit := position.Cross(velocity).Unit().Scale(position.Unit().Z)
	sum.Total = sum.Total.AddScaled(values[0], perUnit)
	sum.AppendPartial(perUnit)
}

// eastCosine is a made-up measurement: the direction cosine to the east, as an interferometer would give it.
var eastCosine = measure.Definition{
	Column: "east_cosine", Scale: 1, DefaultSigma: 1e-5,
	Value: func(g *measure.Geometry) float64 { return g.Line.X / g.Down.Length },
	Partials: func(g *measure.Geometry) (byLine, byRate vec.V3) {
		d := g.Down.Length
		return vec.V3{X: 1 / d}.AddScaled(-g.Line.X/(d*d*d), g.Line), vec.V3{}
	},
	Linearity: func(g *measure.Geometry) float64 { return g.Down.Length * g.Down.Length },
}

const launch pipe.Time = 1675987200e9

var launched = orbit.Keplerian{SemiMajorAxis: 6900, Eccentricity: 0.002, Inclination: 1.1, RAAN: 2}.State(launch)

func forcesWith(t *testing.T, more force.Force) force.Model {
	t.Helper()
	field, err := force.EGM2008(8)
	if err != nil {
		t.Fatal(err)
	}
	model := force.Model{Gravity: field, Earth: earth.NewOrientation(earth.EmbeddedEOP()), Tolerance: 1e-3}
	return model.With(force.Drag{Atmosphere: force.HarrisPriester{}}, more)
}

// follow tracks an object for two days with a coarse radar, which may also measure eastCosine.
func follow(t *testing.T, model *estimate.Model, truth parameter.Values, withCosine bool) (last estimate.Report) {
	t.Helper()
	forces, random, solver := model.Force, rand.New(rand.NewPCG(1, 2)), iod.NewSolver(model.Force)
	forces.Values = truth
	path := propagator.New(forces, launched, propagator.Options{})
	at := func(when pipe.Time) orbit.State {
		state, err := path.At(when)
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	var track estimate.Track
	for hour := 0; hour <= 48; hour += 3 {
		begin := launch.Add(time.Duration(hour) * time.Hour)
		below := earth.GeodeticOf(forces.Earth.ITRFToGCRF(begin).ApplyTransposed(at(begin).Position))
		station := measure.NewStation("S", earth.Geodetic{Latitude: below.Latitude - 0.06, Longitude: below.Longitude})
		if withCosine {
			station.AddKind(&eastCosine)
		}
		tracklet := estimate.Tracklet{Station: station}
		for second := range 20 {
			state := at(begin.Add(time.Duration(3*second) * time.Second))
			from := station.At(forces.Earth, state.Epoch)
			d := measure.Detection{Time: state.Epoch, Values: from.Measure(state.Position, state.Velocity)}
			for kind := range station.Kinds() {
				d.Values[kind] += station.Sigma[kind] * random.NormFloat64()
			}
			tracklet.Detections = append(tracklet.Detections, d)
		}
		initial := solver.Solve(iod.MethodFit, station, tracklet.Detections)
		last = track.Add(model, tracklet, &initial)
	}
	if last.Reason != "" {
		t.Fatal(last.Reason)
	}
	return last
}

func TestAMadeUpForceIsEstimatedFromAMadeUpMeasurement(t *testing.T) {
	truth := parameter.Values{0.02, 0, 3e-8}
	for _, method := range []estimate.Method{estimate.WLS, estimate.EKF, estimate.UKF} {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			model := &estimate.Model{Force: forcesWith(t, leak{}), Method: method}
			report := follow(t, model, truth, true)
			values, sigmas := report.Estimate.Values()
			for i, p := range model.Force.Parameters {
				t.Logf("%s is %.4g ± %.2g", p.Name, values[i], sigmas[i])
				if math.Abs(values[i]-truth[i]) > 3*sigmas[i] || truth[i] > 0 && sigmas[i] > truth[i]/10 {
					t.Errorf("%s is %g ± %g, want %g to a tenth", p.Name, values[i], sigmas[i], truth[i])
				}
			}
			_, without := follow(t, model, truth, false).Estimate.Values()
			if without[2] < 2*sigmas[2] {
				t.Errorf("the new measurement takes the sigma only from %g to %g", without[2], sigmas[2])
			}
			var count, squares float64
			for _, r := range report.Residuals {
				if r.Kind == measure.Kinds { // the first after the built-in ones
					count, squares = count+1, squares+r.Value*r.Value/(r.Sigma*r.Sigma)
				}
			}
			if rms := math.Sqrt(squares / count); count != 20 || rms < 0.5 || rms > 1.5 {
				t.Errorf("%g residuals of the new kind have an RMS of %g sigmas", count, rms)
			}
		})
	}
}

// The mean and variance of a Gauss-Markov process are in Gelb, Applied Optimal Estimation, section 3.8.
func TestAGaussMarkovParameterRelaxesToItsPrior(t *testing.T) {
	const tau, first, firstSigma = 7200.0, 5e-8, 1e-9
	process := parameter.Process{TimeConstant: tau, Drift: leakSigma * math.Sqrt(2/tau)}
	model := &estimate.Model{Force: forcesWith(t, leak{process})}
	var covariance estimate.Covariance
	for i, sigma := range []float64{1e-3, 1e-3, 1e-3, 1e-6, 1e-6, 1e-6, 1e-3, 1e-3, firstSigma} {
		covariance.Set(i, i, sigma*sigma)
	}
	prior, err := model.Prior(launched, parameter.Values{0.02, 0, first}, &covariance)
	if err != nil {
		t.Fatal(err)
	}
	for _, span := range []time.Duration{10 * time.Minute, -2 * time.Hour, 30 * time.Hour} {
		predicted, err := model.Predict(&prior, launch.Add(span))
		if err != nil {
			t.Fatal(err)
		}
		values, sigmas := predicted.Values()
		left := math.Exp(-span.Abs().Seconds() / tau)
		want := math.Hypot(firstSigma*left, leakSigma*math.Sqrt(1-left*left))
		if math.Abs(values[2]-first*left) > 1e-9*first || math.Abs(sigmas[2]/want-1) > 1e-3 {
			t.Errorf("after %s it is %g ± %g, want %g ± %g", span, values[2], sigmas[2], first*left, want)
		}
	}
}

func TestTheTransitionFollowsARelaxingParameter(t *testing.T) {
	const step = 1e-8
	forces, end := forcesWith(t, leak{parameter.Process{TimeConstant: 3600}}), launch.Add(8*time.Hour)
	forces.Tolerance = 1e-6
	var transition propagator.Transition
	plain, err := propagator.New(forces, launched, propagator.Options{Transition: true}).Transition(end, &transition)
	forces.Values[2] = step
	pushed, pushedErr := propagator.New(forces, launched, propagator.Options{}).At(end)
	if err != nil || pushedErr != nil {
		t.Fatal(err, pushedErr)
	}
	partial, _ := transition.Parameters[2].Split()
	moved := pushed.Position.Sub(plain.Position)
	// A push that did not relax would move it some 100 m.
	if moved.Norm() > 0.03 || moved.AddScaled(-step, partial).Norm() > 0.005*moved.Norm() {
		t.Errorf("it moves by %v km, and the transition says %v", moved, partial.Scale(step))
	}
}
