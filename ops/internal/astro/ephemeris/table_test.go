package ephemeris

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

var noon, _ = pipe.Date(2023, 2, 10, 12, 0, 0, 0)

func gravityAlone(t *testing.T) force.Model {
	t.Helper()
	field, err := force.EGM2008(12)
	if err != nil {
		t.Fatal(err)
	}
	return force.Model{Gravity: field, Earth: earth.NewOrientation(earth.EmbeddedEOP()), Tolerance: 1e-7}
}

func fromPerigee(radius, eccentricity float64) orbit.State {
	speed := math.Sqrt(orbit.Mu * (1 + eccentricity) / radius)
	return orbit.State{Epoch: noon, Position: vec.V3{X: radius}, Velocity: vec.V3{Y: 0.6 * speed, Z: 0.8 * speed}}
}

// sampled gives count samples about noon, rounded to a millimetre as files have them.
func sampled(e Ephemeris, step time.Duration, count int, velocities bool) (samples []Sample) {
	for i := range count {
		at := noon.Add(time.Duration(i-count/2) * step)
		s, _ := e.At(at)
		p := s.Position.Scale(1e6)
		s.Position = vec.V3{X: math.Round(p.X), Y: math.Round(p.Y), Z: math.Round(p.Z)}.Scale(1e-6)
		if !velocities {
			s.Velocity = s.Velocity.Scale(math.NaN())
		}
		samples = append(samples, Sample{State: s, Covariance: e.Covariance(at)})
	}
	return samples
}

// burning gives an orbit whose speed changes by so many km/s at a time.
func burning(forces force.Model, start orbit.State, at pipe.Time, change float64) Ephemeris {
	before := Integrate(forces, start, nil, 0)
	s, _ := before.At(at)
	s.Velocity = s.Velocity.AddScaled(change, s.Velocity.Unit())
	after := Integrate(forces, s, nil, 0)
	return Func(func(t pipe.Time) (orbit.State, error) {
		if t < at {
			return before.At(t)
		}
		return after.At(t)
	})
}

func TestUsualTablesAreGoodToTheirEnds(t *testing.T) {
	forces := gravityAlone(t)
	for name, c := range map[string]struct {
		radius, eccentricity float64
		step                 time.Duration
		count                int
		velocities           bool
		metres               float64
	}{
		"low":                   {6800, 0.001, time.Minute, 30, true, 0.005},
		"low and coarse":        {6800, 0.001, 5 * time.Minute, 30, true, 0.1},
		"low, two rows":         {6800, 0.001, time.Minute, 2, true, 0.01},
		"low, positions":        {6800, 0.001, time.Minute, 30, false, 0.02},
		"navigation, positions": {26500, 0.01, 15 * time.Minute, 30, false, 0.03},
		"transfer":              {6600, 0.73, 2 * time.Minute, 30, true, 0.02},
	} {
		truth := Integrate(forces, fromPerigee(c.radius, c.eccentricity), nil, 0)
		samples := sampled(truth, c.step, c.count, c.velocities)
		rand.New(rand.NewPCG(1, 1)).Shuffle(c.count, func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
		table := NewTable(append(samples, samples[0]))
		first, last := table.Span()
		for at := first; at <= last; at = at.Add(c.step / 4) {
			want, _ := truth.At(at)
			got, err := table.At(at)
			miss, slip := 1000*got.Position.Sub(want.Position).Norm(), 1000*got.Velocity.Sub(want.Velocity).Norm()
			if err != nil || table.Doubt(at) != nil || !(miss <= c.metres && slip*c.step.Seconds() <= 20*c.metres) {
				t.Errorf("%s at %s: %g m and %g m/s off; %v, %v", name, at, miss, slip, err, table.Doubt(at))
			}
		}
		for _, at := range []pipe.Time{first - 1, last + 1} {
			if _, err := table.At(at); err == nil {
				t.Errorf("%s extrapolates", name)
			}
		}
	}
}

func TestAStateThatIsNotDoubtedIsGood(t *testing.T) {
	forces := gravityAlone(t)
	rapid.Check(t, func(t *rapid.T) {
		seconds := func(name string, least, most int) time.Duration {
			return time.Duration(rapid.IntRange(least, most).Draw(t, name)) * time.Second
		}
		start := fromPerigee(rapid.Float64Range(6700, 12000).Draw(t, "perigee"), rapid.Float64Range(0, 0.7).Draw(t, "e"))
		burn := rapid.SampledFrom([]float64{0, 1e-5, 1e-4, 1e-3, 1e-2}).Draw(t, "burn")
		truth := burning(forces, start, noon.Add(seconds("burn at", -600, 600)), burn)
		step := seconds("step", 10, 900)
		samples := sampled(truth, step, 24, rapid.Bool().Draw(t, "velocities"))
		hole := rapid.IntRange(6, 12).Draw(t, "hole")
		table := NewTable(append(samples[:hole], samples[hole+rapid.IntRange(0, 6).Draw(t, "missing"):]...))
		first, last := table.Span()
		limit := 2 * goodError
		if burn > 0 { // a burn that no row marks can hide in part
			limit = 10*goodError + burn*step.Seconds()/10
		}
		for at := first; at <= last; at = at.Add(step / 3) {
			want, _ := truth.At(at)
			got, err := table.At(at)
			if miss := got.Position.Sub(want.Position).Norm(); err == nil && table.Doubt(at) == nil && !(miss <= limit) {
				t.Fatalf("%g m off at %s", 1000*miss, at)
			}
		}
	})
}

func TestABurnSpoilsNoOtherInterval(t *testing.T) {
	forces, start := gravityAlone(t), fromPerigee(7000, 0.01)
	between := burning(forces, start, noon.Add(25*time.Second), 1e-3)
	onRow := burning(forces, start, noon, 1e-3)
	for truth, samples := range map[*Ephemeris][]Sample{
		&between: sampled(between, time.Minute, 20, true),
		&onRow:   append([]Sample{{State: start}}, sampled(onRow, time.Minute, 20, true)...),
	} {
		table := NewTable(samples)
		for at := noon.Add(-270 * time.Second); at < noon.Add(5*time.Minute); at = at.Add(time.Minute) {
			want, _ := (*truth).At(at)
			got, _ := table.At(at)
			spoilt := truth == &between && at == noon.Add(30*time.Second)
			if miss := got.Position.Sub(want.Position).Norm(); spoilt != (table.Doubt(at) != nil) || !spoilt && miss > 1e-5 {
				t.Errorf("at %s: %g km off, and the doubt is %v", at, miss, table.Doubt(at))
			}
		}
	}
}

func TestCovarianceKeepsItsShapeBetweenRows(t *testing.T) {
	initial, start := new(estimate.Covariance), fromPerigee(7000, 0.01)
	for i, sigma := range []float64{0.01, 0.01, 0.01, 1e-4, 1e-4, 1e-4} {
		initial.Set(i, i, sigma*sigma)
	}
	start.Epoch = noon.Add(-6 * time.Hour) // by noon it is some 700 times as long as it is thin
	truth := Integrate(gravityAlone(t), start, initial, 0)
	samples := sampled(truth, 2*time.Minute, 12, true)
	for _, i := range []int{0, 4, 5, 6} {
		samples[i].Covariance = nil
	}
	table := NewTable(samples)
	if table.Covariance(noon.Add(-11*time.Minute)) != nil {
		t.Error("there is a covariance before the first")
	}
	for at := noon.Add(-10 * time.Minute); at < noon.Add(10*time.Minute); at = at.Add(50 * time.Second) {
		got, want := table.Covariance(at), truth.Covariance(at)
		s, _ := truth.At(at)
		for _, axis := range []vec.V3{s.Position, s.Velocity, s.Position.Cross(s.Velocity)} {
			direction := vec.Join(axis, vec.V3{})
			if ratio := math.Sqrt(got.State.Quadratic(&direction) / want.State.Quadratic(&direction)); math.Abs(ratio-1) > 0.02 {
				t.Errorf("at %s a sigma is %g times its true size", at, ratio)
			}
		}
	}
}
