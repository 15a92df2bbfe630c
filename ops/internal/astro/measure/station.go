package measure

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Detection is what a radar reported, biases and all. NaN is a value that it did not measure.
// Time is the reception by the station's own clock: Station.Reception gives the true instant.
type Detection struct {
	Time   pipe.Time
	Values Values
}

// Has reports whether the kind was measured.
func (d *Detection) Has(kind Kind) bool { return !math.IsNaN(d.Values[kind]) }

// HasPosition reports whether the range and both angles were measured.
func (d *Detection) HasPosition() bool { return d.Has(Range) && d.Has(Azimuth) && d.Has(Elevation) }

// Equal reports whether two detections have the same time and values.
func (d *Detection) Equal(other *Detection) bool {
	return d.Time == other.Time && slices.Compare(d.Values[:], other.Values[:]) == 0 // Compare takes NaNs as equal
}

// Station is a radar on the ground. Make one with NewStation.
type Station struct {
	Name       string
	Sigma      Values // the noise of each kind; a kind whose sigma is zero is not fitted
	Bias       Values // what the radar adds to the truth
	Refraction bool   // whether its data still contain the troposphere's bending and delay

	// TimeBias is by how many seconds its clock is ahead.
	TimeBias float64
	// BiasSigma and TimeBiasSigma say how well the biases are known. Zero is exactly.
	BiasSigma     Values
	TimeBiasSigma float64
	// SharedTimeSigma is that of a further error, which the clocks of all stations have in common.
	SharedTimeSigma float64
	// Era numbers the spell, between changes of the station, in which a catalogue estimates its biases. Zero is none.
	Era int
	// Quarantined says that the catalogue does not trust its tracklets to found an object.
	Quarantined bool

	kinds        []*Definition
	place        earth.Geodetic
	position     vec.V3 // ITRF
	horizon      vec.M3 // ITRF to east, north, up
	refractivity float64
}

// NewStation gives a station with the built-in kinds and their default sigmas, no bias and no refraction.
func NewStation(name string, place earth.Geodetic) *Station {
	s := &Station{
		Name: name, kinds: definitions[:],
		place: place, position: place.ITRF(), horizon: place.Horizon(), refractivity: refractivityAt(place.Height),
	}
	for kind, definition := range s.kinds {
		s.Sigma[kind] = definition.DefaultSigma
	}
	return s
}

// AddKind lets the station measure a kind that is not built in. The estimators use it like any other, but it has no
// column in rows.
func (s *Station) AddKind(definition *Definition) Kind {
	kind := Kind(len(s.kinds))
	s.kinds, s.Sigma[kind] = append(slices.Clip(s.kinds), definition), definition.DefaultSigma
	return kind
}

// Kinds gives how many kinds the station has. `for kind := range station.Kinds()` visits each.
func (s *Station) Kinds() Kind { return Kind(len(s.kinds)) }

// Definition gives that of one of the station's kinds.
func (s *Station) Definition(kind Kind) *Definition { return s.kinds[kind] }

// Place gives where the station stands.
func (s *Station) Place() earth.Geodetic { return s.place }

// Reception gives the true instant at which the station's clock shows a time.
func (s *Station) Reception(tag pipe.Time) pipe.Time { return tag.Add(-s.ClockLead()) }

// ClockLead gives TimeBias as a duration.
func (s *Station) ClockLead() time.Duration { return time.Duration(math.Round(s.TimeBias * 1e9)) }

// Fits reports whether an estimator should use that value of a detection.
func (s *Station) Fits(d *Detection, kind Kind) bool { return s.Sigma[kind] > 0 && d.Has(kind) }
