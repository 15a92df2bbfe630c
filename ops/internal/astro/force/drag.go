package force

import (
	"math"

	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The names of Drag's parameters. The force goes with their sum.
const (
	// DragCoefficient is Cd·A/m. It also absorbs the lasting error of the density model.
	DragCoefficient = "drag"
	// DragAnomaly is what the model's passing error adds to that. As a sum, and not a factor, it keeps the fit linear.
	DragAnomaly = "drag_anomaly"
)

// Drag is the resistance of air that turns with the Earth.
type Drag struct{ Atmosphere Atmosphere }

// Atmosphere gives the density of the air. An implementation is safe for concurrent use.
type Atmosphere interface {
	// Density gives kg/m³, and the height in km over which that falls by a factor of e.
	Density(at Place) (density, scaleHeight float64)
	// Weather gives the magnetic activity, on which the error of the density depends.
	Weather(t pipe.Time) Weather
}

// Weather is the magnetic activity at an instant, and how well the indices are known.
type Weather = spaceweather.Weather

// Place says where and when the air is asked for.
type Place struct {
	Time pipe.Time
	// Height is above the WGS-84 ellipsoid, in km.
	Height float64
	// Position and Sun are geocentric, in km, in the Earth-fixed frame.
	Position, Sun vec.V3
}

// Parameters implements Force.
func (d Drag) Parameters() parameter.List {
	return parameter.List{{
		Name: DragCoefficient, Unit: "m²/kg", Owner: parameter.Object, Prior: tuning.TypicalDrag, Sigma: tuning.DragSigma,
		Tail:    parameter.Tail{Sigma: tuning.FoilSigma, Above: tuning.FoilHeight},
		Process: parameter.Process{Drift: tuning.DragDrift, Activity: unknownSun{d.Atmosphere}}, RelativeTo: DragCoefficient,
	}, {
		Name: DragAnomaly, Unit: "m²/kg", Owner: parameter.Object, Sigma: tuning.DensitySigma,
		Process: parameter.Process{
			TimeConstant: tuning.DensityMemory, Drift: tuning.DensitySigma * math.Sqrt(2.0/tuning.DensityMemory),
			Jitter: tuning.DensityNoise, Activity: storm{d.Atmosphere},
		},
		RelativeTo: DragCoefficient,
	}}
}

// storm is the activity of the density's passing error. A day without indices may have had any magnetic activity.
type storm struct{ Atmosphere }

func (s storm) Activity(t pipe.Time) float64 {
	w := s.Weather(t)
	heating := min(max(w.Ap, w.RecentAp)/tuning.StormAp, tuning.MaxStorm)
	if heating > 0 {
		heating *= max(tuning.StormFlux/w.Flux, 1)
	}
	return math.Hypot(1, math.Hypot(heating, tuning.UnknownAp*min(w.DaysAhead, 1)/tuning.StormAp))
}

// unknownSun is the activity of the density's lasting error, which wanders faster while the solar flux is not known.
type unknownSun struct{ Atmosphere }

func (u unknownSun) Activity(t pipe.Time) float64 {
	return math.Hypot(1, tuning.UnknownFluxDrift/tuning.DragDrift*min(u.Weather(t).DaysAhead, 1))
}

// Events implements Force.
func (Drag) Events() []Event { return nil }

// Accelerate implements Force. The gradient is that of the density with height.
func (d Drag) Accelerate(at *Instant, position, velocity vec.V3, values []float64, sum *Acceleration) {
	density, scaleHeight := d.Atmosphere.Density(Place{
		Time: at.Time, Height: at.Height(position), Position: at.ToFixed.Apply(position), Sun: at.ToFixed.Apply(at.Sun),
	})
	airspeed := velocity.Sub(at.Spin.Cross(position))
	perUnit := airspeed.Scale(-0.5 * metresPerKm * density * airspeed.Norm())
	ratio := values[0] + values[1]
	sum.Total = sum.Total.AddScaled(ratio, perUnit)
	sum.ByPosition = addOuter(sum.ByPosition, perUnit.Scale(-ratio/(scaleHeight*position.Norm())), position)
	sum.AppendPartial(perUnit)
	sum.AppendPartial(perUnit)
}
