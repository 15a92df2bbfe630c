package tuning

import "time"

// UnseenStorm is the sigma, in their own sizes, by which an object's forces may have changed since its last tracklet
// without casting doubt on the station that sees it next. A great storm can treble the density within hours.
const UnseenStorm = 1.5

// How a catalogue learns its stations' biases. Shares are of a bias's typical size. They are tuned.
const (
	// SampleInterval is the least time between two tracklets of a station that are learnt from. It bounds the cost.
	SampleInterval = 30 * time.Second
	// BiasWalk is the share by which a bias wanders in a day: 5 m, 0.002° and 1 ms.
	BiasWalk = 1.0 / 30
	// LeastBiasSigma is the share below which no estimated bias is trusted.
	LeastBiasSigma = 1.0 / 50
	// BiasSigmaMargin multiplies the formal sigma of an estimated bias, since the errors of orbits are not independent.
	BiasSigmaMargin = 2
	// HarmlessBias is the share by which a bias may be off without being reported: 30 m, 0.01° and 6 ms.
	HarmlessBias = 1.0 / 5
	// BiasGate is how many sigmas a bias must be off, beyond that.
	BiasGate = 4
	// ClockDiscord is the error, in s, that all clocks may share before their disagreement is reported.
	ClockDiscord = 3 * TypicalTimeBias
)

// How it notices that a station has changed. They are tuned.
const (
	// MisfitGate is the chi-square of residuals before the fit beyond which a tracklet counts as a misfit, however far
	// off it is. So one burn weighs no more than one sound tracklet. 1 in 25,000.
	MisfitGate = 30
	// StepGate is by how much a step in a bias must lower the sum of those chi-squares: it takes four tracklets or more.
	StepGate = 85
	// StepCost is added to that for each further bias that steps.
	StepCost = 12
	// LargestClockStep is the sigma in time, in s, of the search for the object of a misfit.
	LargestClockStep = 15
	// LargestStep is that search's sigma in position, in km.
	LargestStep = 2
	// CloudSpan is longer than a break-up or a launch fills a station's view, which is for a part of a revolution.
	CloudSpan = time.Hour
	// Strangers is how many tracklets in a row must fit no object to quarantine a station that mostly saw known ones.
	Strangers = 24
	// SurveyWitnesses is how many objects must be among a station's latest samples for it to count as a survey radar.
	SurveyWitnesses = 5
	// NoiseFactor is how many times its sigma a pass must scatter to be loud.
	NoiseFactor = 2
	// LoudRunChance is how unlikely a run of loud passes must be, by the station's own record, to make it noisy.
	LoudRunChance = 1e-8
	// LeastLoudRun is the shortest run that does so.
	LeastLoudRun = 10
	// MostLoudRun is a run that does so whatever the record.
	MostLoudRun = 64
)

// How it allows for forces that are wrong. They are tuned on objects that move by SGP4.
const (
	// Overdispersed is the share by which the chi-square of the misses along the track and in range must exceed its mean,
	// at all stations, to double the slack: four sigmas of its running mean.
	Overdispersed = 0.5
	// Underdispersed is the share below which the slack shrinks. One that is needless gives about -0.55.
	Underdispersed = -0.45
	// FirstSlack is the one that it starts with, in km.
	FirstSlack = 0.5
	// LeastSlack is that, in km, from which it ends instead of shrinking further.
	LeastSlack = 0.2
	// MostSlack is the largest, in km. Gravity beyond the zonal terms moves a low orbit by up to a kilometre.
	MostSlack = 2
)
