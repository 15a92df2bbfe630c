package collision

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// drawEncounter gives two orbits, low, high or eccentric, whose true objects meet, at the closest point of their means.
// Their velocities differ by at least an angle in radians, and their errors along the track reach hundreds of km.
func drawEncounter(random *rand.Rand, leastAngle float64) (e Encounter) {
	direction := func() vec.V3 {
		return vec.V3{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}.Unit()
	}
	axes, radius := axesAlong(direction()), [...]float64{6900, 7500, 42164}[random.IntN(3)]
	speed := math.Sqrt(orbit.Mu/radius) * [...]float64{1, 1, 1.3}[random.IntN(3)]
	angle := logUniform(random, leastAngle, math.Pi)
	var p pair
	for i := range p.bodies {
		sin, cos := math.Sincos(float64(i) * angle)
		velocity := axes.X.Scale(cos).AddScaled(sin, axes.Y).AddScaled(min(angle, 0.01)/2, direction()).Scale(speed)
		s := orbit.State{Position: axes.Z.Scale(radius), Velocity: velocity}
		b := &p.bodies[i]
		b.mean, _ = s.Equinoctial(s.Retrograde())
		var z vec.V6
		for k := range z {
			z[k], b.error[k][k] = random.NormFloat64(), logUniform(random, 0.005, 0.1)/radius
		}
		along := logUniform(random, 0.02, 300) / radius
		b.error[orbit.MeanLongitude][orbit.MeanLongitude] = along
		b.error[orbit.MeanMotion][orbit.MeanMotion] *= b.mean.Elements[orbit.MeanMotion] / 5
		b.error[orbit.MeanLongitude][orbit.MeanMotion] = along / 86400
		b.mean = b.drawn(&z, 0)
	}
	means, t := path{p.bodies[0].mean, p.bodies[1].mean}, 0.0
	for step := math.Copysign(64, -means.at(0).opening); math.Abs(step) > 1e-7 && math.Abs(t) < 1e5; {
		if means.at(t+step).opening*step < 0 {
			t += step
		} else {
			step /= 2
		}
	}
	for i, b := range &p.bodies {
		elements := advanced(b.mean, t)
		byElements, _, _ := elements.Jacobians()
		e.Objects[i].State, _ = elements.State(0)
		for k, column := range b.error {
			column[orbit.MeanLongitude] += t * column[orbit.MeanMotion]
			e.Objects[i].Error[k] = byElements.Apply(&column)
		}
	}
	e.Radius = logUniform(random, 0.01, 0.5)
	return e
}

// Hall must agree with drawn orbits, or have a doubt. So must the plane, wherever it is called short.
func TestHallAgreesWithSamples(t *testing.T) {
	draws, _ := strconv.Atoi(cmp.Or(os.Getenv("ENCOUNTERS"), "50"))
	samples := 2000 + 20*draws
	var judged, doubted, planeWrong, short int
	for i := range draws {
		e := drawEncounter(rand.New(rand.NewPCG(uint64(i), 4)), 1e-5)
		got, doubt := e.Hall()
		flat := e.Plane().Probability(e.Radius)
		if e.Short(e.Plane()) {
			if short++; doubt != nil || !near(flat, got, 0.05) {
				t.Errorf("draw %d is short, but gives %g in the plane and %g, %v", i, flat, got, doubt)
			}
		}
		if doubt != nil {
			doubted++
			continue
		}
		if got*float64(samples) < 10 {
			continue
		}
		tally, _ := e.Sample(int(min(float64(samples)/10/got, float64(samples))), 1, func() bool { return false })
		wrong := func(p float64) bool {
			hits := p * float64(tally.Samples)
			return math.Abs(float64(tally.Hits)-hits) > 4*math.Sqrt(hits+0.5)+0.02*hits
		}
		if wrong(got) {
			t.Errorf("draw %d: got %g, but %+v", i, got, tally)
		}
		if tally.Hits >= 30 {
			judged++
		}
		if wrong(flat) {
			planeWrong++
		}
	}
	t.Logf("of %d: %d doubted, %d with 30 hits, %d wrong in the plane, %d short", draws, doubted, judged, planeWrong, short)
	if judged < draws/10 || planeWrong == 0 {
		t.Error("the draws test too little")
	}
}

// Fast encounters with small errors have the plane's probability, however thin the errors and however far the miss.
func TestHallAgreesWithPlaneWhereThatHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for i := range 200 {
		e := Encounter{Radius: logUniform(random, 0.001, 0.1)}
		e.Objects[0].State = orbit.State{Position: vec.V3{X: 7000}, Velocity: vec.V3{Y: 5, Z: 5.6}}
		e.Objects[1].State = orbit.State{Position: vec.V3{X: 7000}, Velocity: vec.V3{Y: -5, Z: 5.6}}
		size := logUniform(random, 1e-5, 0.03)
		for j := range e.Objects {
			for k := range 3 {
				for axis := range 3 {
					e.Objects[j].Error[k][axis] = random.NormFloat64() * size / math.Pow(10, float64(k))
				}
			}
		}
		sin, cos := math.Sincos(7 * random.Float64())
		miss := e.Radius + (8*random.Float64()-2)*size
		e.Objects[1].State.Position = e.Objects[1].State.Position.Add(vec.V3{X: miss * cos, Z: miss * sin})
		want := e.Plane().Probability(e.Radius)
		if got, doubt := e.Hall(); doubt != nil || math.Abs(got-want) > 0.01*want+leastDoubted {
			t.Errorf("draw %d: got %g, %v; want %g", i, got, doubt, want)
		}
	}
}

func TestDockedObjectsAreDoubted(t *testing.T) {
	e := Encounter{Radius: 0.02}
	for i := range e.Objects {
		e.Objects[i].State = orbit.State{Position: vec.V3{X: 7000}, Velocity: vec.V3{Y: 5, Z: 5.6}}
		for k, sigma := range [...]float64{1e-4, 1e-4, 1e-4, 1e-8, 1e-8, 1e-8} {
			e.Objects[i].Error[k][k] = sigma
		}
	}
	if got, doubt := e.Hall(); got < 0.99 || !errors.Is(doubt, ErrEndless) {
		t.Errorf("got %g, %v", got, doubt)
	}
}

func TestIntervalOfNoHitsAndOfSome(t *testing.T) {
	// With no hits, (1−p)ⁿ is 2.5% at the upper end. With one, that is so of 1−(1−p)ⁿ at the lower.
	if low, high := (Tally{0, 1e6}).Interval(); low != 0 || !near(high, 1-math.Pow(0.025, 1e-6), 1e-6) {
		t.Errorf("no hits: %g to %g", low, high)
	}
	if low, _ := (Tally{1, 1e6}).Interval(); !near(low, 1-math.Pow(0.975, 1e-6), 1e-6) {
		t.Errorf("one hit: from %g", low)
	}
}

func BenchmarkHall(b *testing.B) {
	random := rand.New(rand.NewPCG(3, 3))
	var all [256]Encounter
	for i := range all {
		all[i] = drawEncounter(random, 0.1)
		all[i].Radius = 0.01
	}
	for i := 0; b.Loop(); i++ {
		_, _ = all[i%len(all)].Hall()
	}
}
