package radar

import (
	"math"
	"math/rand/v2"
)

// SphereRCS gives the cross-section in m² of a conducting sphere, from its diameter and the wavelength in m. It is the
// lesser of the optical and Rayleigh limits, which meet at 0.18 wavelengths. It leaves out the resonances.
func SphereRCS(diameter, wavelength float64) float64 {
	ka := math.Pi * diameter / wavelength // the circumference in wavelengths
	return math.Pi / 4 * diameter * diameter * min(1, 9*ka*ka*ka*ka)
}

// Swerling is how a cross-section changes from one detection to the next.
type Swerling int

// The cases in which an echo is steady while its pulses are integrated.
const (
	Steady       Swerling = 0
	ManyAlike    Swerling = 1 // many scatterers of one size: exponential
	OneDominates Swerling = 3 // chi-squared with four degrees of freedom
)

// Draw gives a cross-section over its mean.
func (c Swerling) Draw(random *rand.Rand) float64 {
	switch c {
	case ManyAlike:
		return random.ExpFloat64()
	case OneDominates:
		return (random.ExpFloat64() + random.ExpFloat64()) / 2
	default:
		return 1
	}
}

// Probability gives the chance that a steady echo crosses the threshold that noise alone crosses with the
// chance falseAlarm. It is Marcum's Q function, as the chance that one Poisson count is no less than another.
func Probability(snr, falseAlarm float64) float64 {
	const certain = 6 // amplitudes of the noise above the threshold
	threshold := -math.Log(falseAlarm)
	if math.Sqrt(snr) > math.Sqrt(threshold)+certain {
		return 1
	}
	signal, noise := math.Exp(-snr), falseAlarm
	var sum, noiseBelow float64
	for k := 1.0; k <= snr+1 || signal > 1e-17*sum; k++ {
		noiseBelow += noise
		sum += signal * noiseBelow
		signal, noise = signal*snr/k, noise*threshold/k
	}
	return min(sum, 1)
}
