// Package radar is a radar's performance: how strong an echo is, whether it is detected, and how well it is measured.
package radar

import (
	"math"
	"strings"
	"time"

	"orbpipe/ops/internal/astro/measure"
)

// Mode is the kind of antenna, and how it is used.
type Mode string

// The modes.
const (
	Track Mode = "track" // a reflector that follows one orbit at a time
	Stare Mode = "stare" // a reflector that stands still
	Scan  Mode = "scan"  // a phased array that watches all of its field of regard
)

// Sensor is a station and its radar. Angles are in radians, and gains and losses are ratios.
type Sensor struct {
	*measure.Station
	Mode Mode

	Power       float64 // W, at the peak
	Gain        float64 // one way, on the boresight
	Wavelength  float64 // m
	PulseLength float64 // s
	Temperature float64 // K, of the system's noise
	Losses      float64
	Pulses      int     // integrated coherently for one detection
	FalseAlarm  float64 // the probability that noise alone crosses the threshold
	Bandwidth   float64 // Hz
	Beamwidth   float64 // between the half-power points, on the boresight

	Azimuth, Elevation float64 // of the boresight, where that is fixed
	MaxScan            float64 // how far an array steers from its boresight
	FenceWidth         float64 // narrows an array's field to a fan through its boresight, if not zero
	ScanLoss           float64 // the power of the scan angle's cosine by which one-way gain falls
	MinElevation       float64
	MaxRange           float64 // km

	Interval      time.Duration // between detections
	TrackLength   time.Duration // the longest tracklet
	Slew          time.Duration // between two tracks of a reflector
	MinDetections int           // a tracklet with fewer is not reported
	FalseRate     float64       // false tracklets an hour
}

const boltzmann = 1.380649e-23 // J/K

// SNR gives the signal-to-noise ratio of a cross-section (m²) at a range (km) and an angle from the boresight.
func (s *Sensor) SNR(rcs, distance, offAxis float64) float64 {
	const sphereCubed = 64 * math.Pi * math.Pi * math.Pi
	gain, square := s.Gain*s.pattern(offAxis), distance*distance*1e6
	energy := s.Power * s.PulseLength * float64(s.Pulses)
	echo := energy * gain * gain * s.Wavelength * s.Wavelength * rcs
	return echo / (sphereCubed * square * square * boltzmann * s.Temperature * s.Losses)
}

// pattern gives the one-way gain over that on the boresight. A reflector's main lobe is taken as Gaussian.
func (s *Sensor) pattern(offAxis float64) float64 {
	if s.Mode == Scan {
		return math.Pow(max(math.Cos(offAxis), 0), s.ScanLoss)
	}
	widths := offAxis / s.Beamwidth
	return math.Exp2(-4 * widths * widths)
}

// Reach gives the greatest angle from the boresight at which anything is seen. A reflector's echo is 24 dB down there.
func (s *Sensor) Reach() float64 {
	if s.Mode == Scan {
		return s.MaxScan
	}
	return s.Beamwidth
}

// Noise gives the standard deviation of each value of one detection: the station's sigma and the receiver's
// thermal noise, in quadrature. The thermal part is the resolution over √(2·SNR). The resolution follows from the
// unit of the kind's definition, and a kind that a radar does not resolve has the station's sigma alone.
func (s *Sensor) Noise(snr, offAxis, elevation float64) (sigma measure.Values) {
	const monopulseSlope, leastCosine = 1.6, 0.01
	beam := s.Beamwidth
	if s.Mode == Scan {
		beam /= max(math.Cos(offAxis), leastCosine)
	}
	for kind := range measure.Kinds {
		var resolution float64
		switch d := kind.Definition(); d.Unit {
		case "km":
			resolution = measure.LightSpeed / (2 * s.Bandwidth)
		case "km/s":
			resolution = s.Wavelength / 1000 / (2 * s.PulseLength * float64(s.Pulses))
		case "deg":
			resolution = beam / monopulseSlope
			if d.Singular { // as an azimuth is at the zenith
				resolution /= max(math.Cos(elevation), leastCosine)
			}
		}
		sigma[kind] = math.Hypot(s.Sigma[kind], resolution/math.Sqrt(2*max(snr, 1)))
	}
	for rate, angle := range angleOfRate {
		if s.Sigma[rate] == 0 {
			sigma[rate] = math.Sqrt2 * sigma[angle] / s.Interval.Seconds() // that of the difference of two angles
		} else {
			sigma[rate] = s.Sigma[rate] * sigma[angle] / s.Sigma[angle]
		}
	}
	return sigma
}

// angleOfRate yields each angular rate with its angle, whose column has the same name without "_rate".
func angleOfRate(yield func(rate, angle measure.Kind) bool) {
	for rate := range measure.Kinds {
		name, isRate := strings.CutSuffix(rate.String(), "_rate")
		for angle := range measure.Kinds {
			if d := angle.Definition(); isRate && d.Unit == "deg" && d.Column == name && !yield(rate, angle) {
				return
			}
		}
	}
}
