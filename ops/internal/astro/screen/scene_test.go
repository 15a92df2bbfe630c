package screen

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

var (
	epoch, _    = pipe.Date(2023, 2, 10, 0, 0, 0, 0)
	orientation = earth.NewOrientation(earth.EmbeddedEOP())
	errNoState  = errors.New("no state")
)

func inTurn(count int, work func(int)) error {
	for i := range count {
		work(i)
	}
	return nil
}

// scene draws objects of every kind of motion.
type scene struct{ *rand.Rand }

func newScene(seed uint64) scene { return scene{rand.New(rand.NewPCG(seed, 17))} }

func (s scene) between(low, high float64) float64 { return low + (high-low)*s.Float64() }

// scale draws evenly in the logarithm.
func (s scene) scale(low, high float64) float64 { return low * math.Pow(high/low, s.Float64()) }

func (s scene) direction() vec.V3 {
	return vec.V3{X: s.NormFloat64(), Y: s.NormFloat64(), Z: s.NormFloat64()}.Unit()
}

func (s scene) near(t pipe.Time, seconds float64) pipe.Time {
	return t.Add(time.Duration(s.between(-seconds, seconds) * 1e9))
}

// elementSet draws one that has a state at t. It may be eccentric, in deep space, or days old and about to decay.
func (s scene) elementSet(t pipe.Time) (ephemeris.Ephemeris, orbit.State) {
	for {
		elements := sgp4.Elements{
			Epoch: s.near(t, 5*86400), MeanMotion: 16.5 - s.scale(0.1, 15.6), Eccentricity: s.scale(1e-4, 0.8),
			Inclination: s.between(0, 179), RAAN: s.between(0, 360), ArgPerigee: s.between(0, 360),
			MeanAnomaly: s.between(0, 360), BStar: s.scale(1e-5, 0.05),
		}
		if theory, err := sgp4.New(elements); err == nil {
			e := ephemeris.SGP4(theory, orientation)
			state, err := e.At(t)
			// One that drag has made erratic would be reported, and not screened.
			drift := positionAt(e, t.Add(time.Second)).Sub(state.Position).Sub(state.Velocity).Norm()
			if err == nil && state.Position.Norm() > orbit.EarthRadius+150 && drift < 3 {
				return e, state
			}
		}
	}
}

// passing draws a state near another: that of a slow neighbour, or any up to the speed of escape.
func (s scene) passing(at orbit.State, distance float64) orbit.State {
	at.Position = at.Position.AddScaled(s.between(0, distance), s.direction())
	if s.IntN(3) == 0 {
		at.Velocity = at.Velocity.AddScaled(s.scale(1e-4, 0.1), s.direction())
	} else {
		level := at.Position.Cross(s.direction()).Unit().AddScaled(s.between(-0.2, 0.2), at.Position.Unit()).Unit()
		at.Velocity = level.Scale(s.between(0.95, 1.45) * math.Sqrt(orbit.Mu/at.Position.Norm()))
	}
	return at
}

// through draws a motion through a state: plain, with a burn, with a start and an end, or under drag and thrust.
func (s scene) through(state orbit.State) ephemeris.Ephemeris {
	first, last, beyond, burn := pipe.NoTime, pipe.Forever, state, s.near(state.Epoch, 100)
	switch s.IntN(4) {
	case 0:
		beyond = state.TwoBody(burn)
		beyond.Velocity = beyond.Velocity.AddScaled(s.scale(1e-3, 3), s.direction())
	case 1:
		first, last = s.near(state.Epoch.Add(-200*time.Second), 199), s.near(state.Epoch.Add(200*time.Second), 199)
		last = max(last, first.Add(step))
	case 2:
		field, _ := force.EGM2008(4)
		model := force.Model{Gravity: field, Earth: orientation, Tolerance: 1e-3}
		model = model.With(force.Drag{Atmosphere: force.HarrisPriester{}}, force.Thrust{})
		model.Values[0], model.Values[len(model.Parameters)-1] = s.scale(0.01, 1), s.scale(1e-7, 3e-3)
		return ephemeris.Integrate(model, state, nil, 0)
	}
	return ephemeris.Func(func(t pipe.Time) (orbit.State, error) {
		from := state
		if t > burn == (burn > state.Epoch) {
			from = beyond
		}
		if from = from.TwoBody(t); t < first || t > last || from.Position.Norm() < orbit.EarthRadius {
			return from, errNoState
		}
		return from, nil
	})
}

// crowdAt draws objects that all come near one another at about one time.
func (s scene) crowdAt(t pipe.Time, count int, distance float64) []ephemeris.Ephemeris {
	set, centre := s.elementSet(t)
	all := []ephemeris.Ephemeris{set}
	for len(all) < count {
		all = append(all, s.through(s.passing(centre, distance)))
	}
	return all
}
