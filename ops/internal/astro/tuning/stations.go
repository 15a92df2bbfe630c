package tuning

// The sigmas of the biases of a station that nobody has calibrated. They are generous estimates. The calibrations of
// three US surveillance radars in D. Vallado's repository CelesTrak/fundamentals-of-astrodynamics have 80 to 92 m in
// range and up to 0.013° in angle, and those radars are looked after. Rates come from the carrier's phase or from
// differences, so they are taken to have no bias.
const (
	TypicalRangeBias = 0.15 // km
	TypicalAngleBias = 0.05 // degrees
	TypicalTimeBias  = 0.03 // s: a clock that is set over a network, or a tag at the wrong end of a burst of pulses
)
