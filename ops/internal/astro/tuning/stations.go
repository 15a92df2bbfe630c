package tuning

import "time"

// The sigmas of the biases of a station that nobody has calibrated. They are generous estimates. The calibrations of
// three US surveillance radars in D. Vallado's repository CelesTrak/fundamentals-of-astrodynamics have 80 to 92 m in
// range and up to 0.013° in angle, and those radars are looked after. Rates come from the carrier's phase or from
// differences, so they are taken to have no bias.
const (
	TypicalRangeBias = 0.15 // km
	TypicalAngleBias = 0.05 // degrees
	TypicalTimeBias  = 0.03 // s: a clock that is set over a network, or a tag at the wrong end of a burst of pulses
)

// The choices of calibration. They are working assumptions.
const (
	// CalibrationArc is the most tracklets in one arc. Each arc spends the worth of about three on its orbit.
	CalibrationArc = 32
	// CalibrationGap ends an arc. Over a longer time an orbit ties two tracklets too loosely to be worth its cost.
	CalibrationGap = 7 * 24 * time.Hour
	// LeastNoiseSamples is how many degrees of freedom give a station's noise: to 10%.
	LeastNoiseSamples = 50
	// MaxNoiseGain is by how much the fits may lower a stated sigma. Data without noise would outdo the force model.
	MaxNoiseGain = 10
	// The error of a reference orbit is searched for between these, in km on each axis.
	LeastReferenceError = 3e-4
	MostReferenceError  = 60
	// PreciseReference is the error, in km, up to which a reference is better than an orbit from the tracklets.
	PreciseReference = 0.05
	// ReferenceClock is the share of TypicalTimeBias to which references must fix the first clock, or it is taken as right.
	ReferenceClock = 1.0 / 3
)
