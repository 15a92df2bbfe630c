package estimate

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"testing"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

func TestOneTrackletBridgesTwelveHours(t *testing.T) {
	s := newScene(t, WLS)
	var distances meanSquare
	farthest := 0.0
	for range 30 {
		s.launch(500+800*s.random.Float64(), 0.02*s.random.Float64(), 110*s.random.Float64())
		first, second := must(s.Begin(s.observe(hour(0)))), s.observe(hour(12))
		f := s.Forecast(&first.Estimate)
		match := must(f.Distance(second))
		f.Close()
		distances.add(math.Sqrt(match.ChiSquare))
		farthest = max(farthest, math.Abs(match.Lead))
		s.expect(&must(s.Extend(first, second)).Estimate, 0.5)
	}
	// A minute ahead is 450 km along the orbit, and 14 km off its tangent.
	if mean := square(distances.rms()); mean < 3.5 || mean > 8 || farthest < 60 {
		t.Errorf("mean χ² %.1f, at up to %.0f s from the prediction", mean, farthest)
	}
}

func TestAnotherPlaneDoesNotLink(t *testing.T) {
	s := newScene(t, WLS)
	first := must(s.Begin(s.observe(hour(0))))
	elements := must(s.truth.At(dawn)).Keplerian()
	elements.RAAN += 0.05
	s.follow(elements.State(dawn))
	var misfit *MisfitError
	if _, err := s.Extend(first, s.observe(hour(12))); !errors.As(err, &misfit) {
		t.Errorf("got %v", err)
	}
}

func TestFitAgreesWithAndWithoutAGuess(t *testing.T) {
	s := newScene(t, WLS)
	observations := s.observations(14, 0, 3, 25, 8)
	guess := must(s.truth.At(hour(5)))
	guess.Velocity = guess.Velocity.Scale(1.0002)
	counted, guessed := must(s.Fit(observations)), must(s.fitFrom(inTimeOrder(observations), guess))
	s.expect(&guessed.Estimate, 0.1)
	apart := must(counted.Estimate.State()).Position.Sub(must(guessed.Estimate.State()).Position).Norm()
	if apart > 0.002 || guessed.DegreesOfFreedom != 24 || guessed.ChiSquare > 50 ||
		math.Abs(counted.ChiSquare-guessed.ChiSquare) > 8 {
		t.Errorf("%.4f km apart; χ² %.1f and %.1f for %d", apart, counted.ChiSquare, guessed.ChiSquare,
			guessed.DegreesOfFreedom)
	}
}

// In a problem as nearly linear as this, and with the same noise, all estimators are the same one.
func TestMethodsAgreeAndKeepBoundedState(t *testing.T) {
	s := newScene(t, WLS)
	observations := s.observations(every(2, 0, 40)...)
	s.Window = len(observations)
	whole := must(s.Fit(observations))
	s.Window = 5
	for method, kept := range map[Method]int{WLS: 5, EKF: 0, UKF: 0} {
		s.Method = method
		a := must(s.Fit(observations))
		apart := must(a.Estimate.State()).Position.Sub(must(whole.Estimate.State()).Position).Norm()
		if ratio := a.Estimate.AlongTrack() / whole.Estimate.AlongTrack(); apart > 0.002 ||
			math.Abs(ratio-1) > 0.05 || len(a.nodes) != kept {
			t.Errorf("%s: %.4f km from the whole fit, with %.2f times its sigma and %d nodes", method, apart, ratio,
				len(a.nodes))
		}
	}
}

func TestPredictionAllowsItsError(t *testing.T) {
	s := newScene(t, EKF)
	a := must(s.Fit(s.observations(every(3, 0, 30)...)))
	for _, h := range []float64{-20, 54, 100} {
		e := must(s.Predict(&a.Estimate, hour(h)))
		if distance, _ := s.miss(&e); distance > 4*e.AlongTrack() || e.AlongTrack() < 2*a.Estimate.AlongTrack() {
			t.Errorf("at %g h off by %.3f km, ±%.3f", h, distance, e.AlongTrack())
		}
	}
}

// For y = x² with x normal, the mean is m²+σ² and the slope 2m.
func TestRegressionOfASquare(t *testing.T) {
	root := diagonal(7, Vector{0.5, 1, 1, 1, 1, 1, 1})
	r := must(regress(&Vector{3}, &root, func(x *Vector) (Vector, error) { return Vector{x[0] * x[0], 2 * x[4]}, nil }))
	miss := math.Abs(r.mean[0]-9.25) + math.Abs(r.slope.row[0][0]-6) + math.Abs(r.slope.row[1][4]-2)
	if miss+r.curvature.columnNorm(1) > 1e-12 || r.curvature.columnNorm(0) < 0.3 {
		t.Errorf("got %+v", r)
	}
}

func TestCovarianceSurvivesTheTripThroughARow(t *testing.T) {
	s := newScene(t, WLS)
	e := must(s.Fit(s.observations(0, 5, 11, 20))).Estimate
	covariance := must(e.Covariance())
	values, _ := e.Values()
	back := must(s.Prior(must(e.State()), values, &covariance))
	for i, row := range e.Root.rows() {
		for j, want := range row {
			if got := back.Root.row[i][j]; math.Abs(got-want) > 1e-6*e.sigma(j) && j != e.switched() {
				t.Errorf("root[%d][%d] is %g, was %g", i, j, got, want)
			}
		}
	}
	if _, err := s.Prior(orbit.State{Position: must(e.State()).Position, Velocity: must(e.State()).Velocity.Scale(2)},
		values, nil); err == nil {
		t.Error("an unbound prior was taken")
	}
}

func TestARestoredArcGoesOnTheSame(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		s.Window = 3
		observations := s.observations(0, 4, 8, 12, 2, 16, 14)
		kept := must(s.Begin(observations[0]))
		stored := kept.Encode()
		for _, o := range observations[1:] {
			kept, stored = must(s.Extend(kept, o)), must(s.Extend(must(s.DecodeArc(stored)), o)).Encode()
		}
		if !bytes.Equal(stored, kept.Encode()) {
			t.Error("the arcs differ")
		}
		for _, o := range must(s.DecodeArc(stored)).Observations() {
			if o.Station != "S" {
				t.Errorf("an observation's station is %q", o.Station)
			}
		}
		newer := append([]byte{arcVersion + 1}, stored[1:]...)
		otherParameter := bytes.Replace(stored, []byte("drag"), []byte("lift"), 1)
		for _, bad := range [][]byte{nil, stored[:len(stored)-1], append(bytes.Clone(stored), 0), newer, otherParameter} {
			if _, err := s.DecodeArc(bad); err == nil {
				t.Errorf("%d bad bytes were read", len(bad))
			}
		}
	})
}

// push is a made-up force along the track, with one parameter.
type push struct{}

func (push) Parameters() parameter.List {
	return parameter.List{{Name: "push", Unit: "km/s²", Owner: parameter.Object, Prior: 1e-13, Sigma: 1e-10}}
}

func (push) Events() []force.Event { return nil }

func (push) Accelerate(_ *force.Instant, _, velocity vec.V3, values []float64, sum *force.Acceleration) {
	sum.Total = sum.Total.AddScaled(values[0], velocity.Unit())
	sum.AppendPartial(velocity.Unit())
}

func TestARestoredArcGainsTheModelsNewParameters(t *testing.T) {
	s := newScene(t, WLS)
	observations := s.observations(0, 4, 8, 12)
	old := must(s.Fit(observations[:3]))
	wider := Model{Force: s.Force.With(push{})}
	arc := must(wider.DecodeArc(old.Encode()))
	const at = firstParameter + 3
	want := old.Estimate
	want.Parameters, want.Mean[at], want.Root.size, want.Root.row[at][at] = wider.Force.Parameters, 1e-13, at+1, 1e-10
	if !reflect.DeepEqual(arc.Estimate, want) {
		t.Errorf("got %v, want %v", arc.Estimate, want)
	}
	got, plain := must(wider.Extend(arc, observations[3])), must(s.Extend(old, observations[3]))
	apart := must(got.Estimate.State()).Position.Sub(must(plain.Estimate.State()).Position).Norm()
	if sigma := got.Estimate.sigma(at); apart > 0.05 || !(sigma > 0 && sigma <= 1e-10) {
		t.Errorf("the wider arc goes on %g km from the other, with a sigma of %g", apart, sigma)
	}
	if _, err := s.DecodeArc(got.Encode()); err == nil {
		t.Error("a parameter was dropped")
	}
}

func FuzzDecodeArc(f *testing.F) {
	s := newScene(f, WLS)
	f.Add(must(s.Fit(s.observations(0, 4))).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		arc, err := s.DecodeArc(data)
		if err != nil {
			return
		}
		if stored := arc.Encode(); !bytes.Equal(must(s.DecodeArc(stored)).Encode(), stored) {
			t.Error("an arc changes when it is stored again")
		}
	})
}

func BenchmarkFilterStep(b *testing.B) {
	s := newScene(b, WLS)
	filter := must(must(s.Fit(s.observations(0, 3, 6, 12))).linearized())
	filter.forward(Noise{})
	for b.Loop() {
		filter.step(3, Noise{})
	}
}
