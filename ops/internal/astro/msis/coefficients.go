package msis

import (
	_ "embed"
	"encoding/json"
	"sync"
)

// coefficients are the numbers that NRL fitted.
type coefficients struct {
	// Exosphere and Base are the temperatures at the top and at baseHeight, in K. BaseGradient is in K/km.
	Exosphere, Base, BaseGradient variation
	// Nodes are the temperatures at nodeHeights. FloorGradient is that at the last of them, in K/km.
	Nodes         [len(nodeHeights)]variation
	FloorGradient variation
	// TurbopauseSeasonal is the share by which nitrogen's turbopause moves with the season, at a pole.
	TurbopauseSeasonal float64
	// Gases has molecular nitrogen first.
	Gases [gasCount]gas
	// HotOxygen is the "anomalous" oxygen that matters above 500 km, in cm⁻³.
	HotOxygen variation
}

const gasCount = 7

// gas is one constituent of the air.
type gas struct {
	Mass             float64 // g/mol
	ThermalDiffusion float64
	// Density is what diffusion alone would give at baseHeight, in cm⁻³.
	Density variation
	// Turbopause is where mixing gives way to diffusion. Above MixedBelow, mixing is ignored. Both are in km.
	Turbopause, MixedBelow float64
	// GroundRatio takes the gas to its known ratio to nitrogen in the mixed air. Its Size is that ratio.
	GroundRatio *transition
	// Corrections stand for chemistry and flow. Each Size is the logarithm of a factor on the density.
	Corrections []transition
}

// transition is a smooth step with height, in km. It is whole on the low side if its Scales are positive.
type transition struct {
	Size, Height float64
	Scales       []float64
	ByFlux       float64 // the relative change in Size for each unit of mean flux
	Below        float64 // where a correction ends
}

// variation says how one quantity departs from its Mean with place, time and space weather. It is the function G of
// Hedin (1987), appendix A. Whatever is called seasonal is multiplied by the yearly cosine with Seasonal's phase.
type variation struct {
	Mean float64
	// Flux has the terms in the mean flux less 150, and in the daily flux less the mean.
	Flux struct {
		Daily, DailySquared, DailyByMean, Mean, MeanSquared float64
		Zonal                                               series
		// Seasonal, Tidal and Longitude make those terms grow with the mean flux.
		Seasonal, Tidal, Longitude float64
	}
	Zonal    series
	Seasonal wave // the phase is in days
	Cycles   []cycle
	// Tides are those with 1, 2 and 3 periods in a local day.
	Tides []harmonic
	// Longitude is scaled by 1 plus the LongitudeCycles.
	Longitude       harmonic
	LongitudeCycles []cycle
	// Universal goes with universal time, and Mixed with that plus twice the longitude. The phases are in seconds.
	Universal, Mixed wave
	// A tilt k scales a term by 1 + k·sin(latitude).
	UniversalTilt, UniversalSeasonalTilt float64
	// Storm has the terms that are multiplied by the magnetic activity.
	Storm struct {
		Response                     response
		Zonal, Seasonal              series
		Diurnal                      wave // the phase is in hours
		Longitude, SeasonalLongitude wave // in degrees
		LongitudeTilt                float64
		Universal                    wave // in seconds
	}
}

// response says how a quantity follows the history of ap.
type response struct {
	// The effect of ap rises with a slope of 1 at first, and with Slope once ap is well past 1/Saturation.
	Saturation, Slope float64
	// Decay is the rate at which the effect fades at 45° of latitude, in 1/s. DecayByLatitude is for each degree.
	Decay, DecayByLatitude float64
}

// series has the amplitudes of the associated Legendre functions of one order m, from degree m up.
type series []float64

// wave is a series times the cosine of an angle less a phase.
type wave struct {
	Phase  float64
	Series series
}

// cycle is a wave in the day of the year.
type cycle struct {
	PerYear float64
	wave
}

// harmonic has the series that multiply the cosine and the sine of an angle.
type harmonic struct {
	Steady, Seasonal struct{ Cos, Sin series }
}

//go:embed nrlmsise00.json
var coefficientFile []byte

var published = sync.OnceValue(func() *coefficients {
	c := new(coefficients)
	if err := json.Unmarshal(coefficientFile, c); err != nil {
		panic(err) // only a mistake in the build can cause it
	}
	return c
})
