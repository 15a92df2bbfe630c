// Package tuning holds the gates and noise levels of orbit determination, each with its unit and its source.
//
// "Tuned" means chosen on simulated surveys, for the fewest wrong links and a covariance that covers the error.
// Stored arcs index ForceScale, SecularScale and PassBias, so a change to those tables needs a migration.
package tuning

// Gates on a tracklet's chi-square against an orbit, with six degrees of freedom. The odds are those with which the
// object's own tracklet exceeds the gate, from the chi-square distribution. Real errors have heavier tails, so the
// gates are wide. They differ because a mistake costs something different in each place.
const (
	// PairGate: the catalogue does not try two pending tracklets as one orbit. 1 in 2,900; there are many other pairs.
	PairGate = 25
	// ManoeuvreGate: od takes the tracklet, but marks the orbit as poor. 1 in 61,000.
	ManoeuvreGate = 32
	// ThreePointGate: a three-point orbit disagrees with the fit of all detections. 1 in 890,000.
	ThreePointGate = 38
	// AssociationGate: the catalogue does not take a tracklet on its own evidence. 1 in 2 million.
	AssociationGate = 40
	// TrackGate: od leaves out a tracklet that is labelled as the object's. 1 in 200 million.
	TrackGate = 50
	// ScreeningGate: the catalogue's test on mean elements rules an object out without a fit. It must lose no match.
	ScreeningGate = 60
	// ConfirmedGate: the catalogue does not take a tracklet even if a second one confirms it. Between AssociationGate
	// and this lie forces that the orbit had not yet shown. Tuned.
	ConfirmedGate = 150
	// StrangerGate: the catalogue makes no fit if a prediction misses by so much under the most noise. Of 4,000 such
	// fits in a simulated cloud, none passed AssociationGate.
	StrangerGate = 1000
	// HopelessGate: a prediction misses by so much that no level of noise could explain it, so no fit is tried.
	HopelessGate = 1e5
)

// Margins in −2 ln of the likelihood by which one hypothesis must beat the next. A margin m is odds of exp(m/2) to 1.
const (
	// RevolutionMargin rules out another count of revolutions, or another place along the orbit: 3,000 to 1.
	RevolutionMargin = 16
	// AssociationMargin rules out another object: 1,100 to 1.
	AssociationMargin = 14
	// FormationMargin rules out founding an object on a tracklet that was seen beside one of its own: 150 to 1. Tuned.
	FormationMargin = 10
	// LastFormationMargin takes its place where no more tracklets can be fitted at once: 7 to 1.
	LastFormationMargin = 4
)

// Gates on single quantities, in sigmas. The odds are from the normal distribution.
const (
	// OutlierGate edits a detection, in robust sigmas of its kind's residuals. 1 good value in 37,000 is lost.
	OutlierGate = 4.2
	// ScreeningSigmas bounds each of the catalogue's cheap tests, which must lose no match.
	ScreeningSigmas = 6
	// ClusterSigmas bounds the summed chi-square of the mean elements that may found an object in a crowd. Tuned.
	ClusterSigmas = 2
	// SearchSigmas is how far along the orbit a tracklet is searched for, on each side of the prediction.
	SearchSigmas = 6
	// NeighbourSigmas is how far along the track another object must be, not to be mistaken for this one. Tuned.
	NeighbourSigmas = 3
	// ImpossibleSigmas is by how much an orbit must be unbound, or below the ground, to be called so. 1 in 32,000.
	ImpossibleSigmas = 4
	// ExcessScatter lowers a tracklet's weight if its residuals' scatter, as a normal deviate, is above it. 1 in 4,300.
	ExcessScatter = 3.5
	// DeficientScatter takes its sigma as mostly bias if that deviate is below it. 1 in 32,000.
	DeficientScatter = -4
	// SerialCorrelationGate calls residuals correlated from one to the next. 1 in 4,300.
	SerialCorrelationGate = 3.5
)

// Offsets in one pass's residuals.
const (
	// EndRunChance is the prior probability that one kind has an offset in a run of detections at an end of the pass,
	// where it does most harm, and InnerRunChance that it has one elsewhere. Tuned.
	EndRunChance   = 0.01
	InnerRunChance = 0.005
	// SlightRun is the least such offset, in sigmas, unless a smaller one would move the orbit by HarmfulRun of its own.
	SlightRun  = 3
	HarmfulRun = 5
	// StretchGate is for each degree of freedom of the means of ten stretches of a pass. 1 in 1,200.
	StretchGate = 3
)

// Limits on the quality of a fit. Tuned, also on real radar passes.
const (
	// MaxScatter bounds the noise in the residuals of an orbit that is ok, in sigmas.
	MaxScatter = 3
	// MaxTrend bounds their smooth trend, in sigmas.
	MaxTrend = 2
	// MaxCatalogScatter is the RMS, in sigmas, above which a tracklet's lowered weight would let it fit any object.
	MaxCatalogScatter = 10
	// MaxVelocitySigma bounds the sigma of an initial orbit that is ok, as a share of the circular speed.
	MaxVelocitySigma = 0.1
	// MaxLinkVelocitySigma bounds that of a tracklet that may found an object, in km/s.
	MaxLinkVelocitySigma = 0.3
	// MaxAlongTrackForOrbit bounds the along-track sigma, in km, of a prediction that takes a lone tracklet with an
	// orbit of its own. Beyond it too many strangers would fit.
	MaxAlongTrackForOrbit = 500
	// MaxAlongTrackForPosition is the same for a tracklet with only a position.
	MaxAlongTrackForPosition = 100
)

// The priors of the drag coefficient Cd·A/m and the radiation coefficient Cr·A/m, in m²/kg.
const (
	// TypicalDrag is that of an intact satellite: a Cd of 2.2 with 220 kg behind each square metre.
	TypicalDrag = 0.01
	// DragSigma covers most debris. Tuned.
	DragSigma = 0.1
	// CatalogDragSigma also covers the foils of a break-up and electric thrust, since the catalogue must find objects
	// of which it was told nothing. Tuned.
	CatalogDragSigma = 0.3
	// RadiationPerDrag is a Cr of 1.3 over a Cd of 2.2.
	RadiationPerDrag = 0.6
	// TypicalRadiation is that of an intact satellite, whose panels face the Sun.
	TypicalRadiation = 0.01
	// RadiationSigma covers the same debris as DragSigma.
	RadiationSigma = RadiationPerDrag * DragSigma
	// FoilSigma covers the drag of foils and insulation. Their first few tracklets fit a wrong orbit as well as the
	// right one, so a fit starts with it, except where it would cost other objects kilometres: below FoilHeight, in km.
	FoilSigma  = 2
	FoilHeight = 850
	// TailCost is −2 ln of the odds of such an object lower down, 1 in 30. It is an assumption.
	TailCost = 7
)

// The errors of the air's density, as shares of it. They are those between two models of the air in years other than
// those that are scored (scripts/tune-density.py). DensitySigma and MaxStorm were then raised on a simulated storm.
const (
	// DensitySigma is that of the passing error on quiet days, and DensityMemory its time constant in s.
	DensitySigma  = 0.065
	DensityMemory = 2.5 * 86400
	// DensityNoise is white noise on top of it, in s^0.5: 8% in the mean of three hours.
	DensityNoise = 8
	// Both grow by √(1 + s²), where s is ap/StormAp, up to MaxStorm.
	StormAp  = 17
	MaxStorm = 12
	// StormFlux is the solar flux, in its units, below which s grows inversely: the same storm does more to cooler air.
	StormFlux = 220
	// UnknownAp stands for that of a day without indices. It is twice the index's RMS, as the model then also misses
	// the storm's mean effect.
	UnknownAp = 50
	// DragDrift drives the coefficient's random walk, in s^−0.5: 8% in 27 days.
	DragDrift = 5e-5
	// UnknownFluxDrift does so on days without indices: 10% in a day, and 50% in a turn of the Sun. It is an estimate.
	UnknownFluxDrift = 3.4e-4
	// RadiationDrift does the same for the radiation coefficient, as the object turns: 3% in a day. It is an assumption.
	RadiationDrift = 1e-4
)

// Manoeuvres. These are working assumptions, with no published source.
const (
	// LeastBurn and LargestBurn bound the sigma of a burn that is bridged, in km/s.
	LeastBurn   = 6e-6
	LargestBurn = 3e-2
	// A burn that is seen along the track may be AcrossRatio times that across it, up to UsualAcross in km/s.
	AcrossRatio = 10
	UsualAcross = 1e-3
	// LeastThrust and LargestThrust do so for a step in the thrust, in km/s². Electric engines give 1e-8 to 5e-7.
	LeastThrust   = 5e-10
	LargestThrust = 1e-6
	// IdleThrust is the sigma of the thrust of an object that coasts: a metre along the track after a day.
	IdleThrust = 1e-13
	// ThrustDrift drives the thrust's random walk, as a share of it in s^−0.5: 30% in a day, for it may stop at any time.
	ThrustDrift = 1e-3
	// ThrustJitter is white noise on it, as a share in s^0.5, for an engine that rests in the Earth's shadow.
	ThrustJitter = 8
	// ManoeuvreCost is −2 ln of the odds on one between two tracklets, of about the size that is seen: 1 in 8,000.
	ManoeuvreCost = 18
	// ThrustCost is the same for its being thrust: 1 in 20.
	ThrustCost = 6
	// SuspicionGate is the NIS above which a manoeuvre is tried. 1 tracklet in 360 exceeds it by chance.
	SuspicionGate = 20
	// An engine is taken to run while its thrust is above ThrustSigmas sigmas, ThrustShare of what it was, and
	// LeastReportedThrust, in km/s².
	ThrustSigmas        = 3
	ThrustShare         = 0.2
	LeastReportedThrust = 2e-9
)

// RoughPrior is the sigma, in km, of the position of a prior that has no covariance. It is a generous choice.
const RoughPrior = 10

// MaxPositionSigma bounds the sigma of a prediction that is ok, as a share of its distance from the Earth's centre.
// That is 100 km in low orbit, or 14 s of a pass: a radar would have to search for the object. It is a choice.
const MaxPositionSigma = 0.015

// The least unmodelled accelerations, as roots of spectral densities in km/s^1.5. Tuned.
const (
	// SecularNoise acts steadily along the track, and so changes the period.
	SecularNoise = 1e-9
	// InPlaneNoise turns once a revolution in the orbit's plane. It is the largest, as sunlight pushes the eccentricity.
	InPlaneNoise = 1e-8
	// CrossTrackNoise turns once a revolution across the plane.
	CrossTrackNoise = 2e-8
)

// The levels of noise among which each arc chooses the likeliest. Tuned.
var (
	// ForceScale multiplies the sigma of the process noise.
	ForceScale = [...]float64{1, 3, 10, 30, 100, 300}
	// SecularScale takes its place for SecularNoise. The low levels stand for radiation and gravity, which hardly
	// change the period; the top two stand for small manoeuvres.
	SecularScale = [len(ForceScale)]float64{1, 1.7, 3, 6, 100, 300}
	// PassBias is the sigma of a bias that lasts for one pass, in sigmas of one measurement.
	PassBias = [...]float64{0, 0.3, 1, 3}
)

const (
	// PassBiasTime is the time, in s, in which such a bias changes by its own size as the antenna swings. Tuned.
	PassBiasTime = 120
	// NoiseMemory is the share of the evidence on the levels that outlasts each tracklet. Tuned.
	NoiseMemory = 0.95
	// MaxNoiseCost caps that evidence, in −2 ln of the odds, so that no level is ruled out for good. Tuned.
	MaxNoiseCost = 60
)

// Near the zenith an azimuth would fix the position more finely than the model holds. These lengths, in km, set a
// floor under its sigma. Tuned on simulated passes through the zenith.
const (
	// PassModelError is the error of the forces and the geometry over one pass.
	PassModelError = 3e-4
	// ReferenceError is how far the refined orbit may lie from the one that a tracklet was linearised about.
	ReferenceError = 0.3
)

// The sigmas of a fresh element set. In low orbit they
// are 300 m in the semi-major axis, 1 to 3 km across the track and 7 km along it. They are generous estimates.
const (
	ElementSetMotion    = 6e-5 // share of the mean motion
	ElementSetShape     = 2e-4 // each element of eccentricity and of inclination
	ElementSetLongitude = 1e-3 // rad
)

// Their growth with an element set's age, per day and per day squared. In low orbit that is 25 km along the track after
// three days, and 1,400 km after thirty.
const (
	AgeMotion           = 1e-5
	AgeMotionSquared    = 5e-7
	AgeShape            = 3e-5
	AgeLongitude        = 5e-4
	AgeLongitudeSquared = 2e-4
)

// Limits on linking tracklets into a new object. They are working assumptions, with no published source.
const (
	// ChanceAssociation is the probability that an unrelated tracklet falls in the gate of a false pair.
	ChanceAssociation = 1e-4
	// MaxFalseLink is the accepted probability that one search links unrelated tracklets: 1 in 250.
	MaxFalseLink = 0.004
	// MaxDragBend is the along-track curvature, in km, that unknown drag may cause before one more tracklet is needed.
	MaxDragBend = 3
	// UnforeseenDrag is the share of CatalogDragSigma that must not carry a tracklet to a neighbour, if it is to be paired.
	UnforeseenDrag = 0.5
	// SameObjectDistance is how far apart, in km, two tracklets of one pass may be and still be of one object.
	SameObjectDistance = 10
	// SameObjectRange is the same for the ranges of two that one station makes at once.
	SameObjectRange = 0.3
)

// The sigmas of what the catalogue's mean-element theory (secular J2 and drag) leaves out. They are estimates of the
// size of each effect, which the tests of package correlate hold against integrated orbits.
const (
	// GravityMotionError, as a share of the mean motion, and GravityAngleError, in rad, are the rest of the gravity
	// field. In low orbit they are 100 m in the semi-major axis, and up to a kilometre otherwise.
	GravityMotionError = 2e-5
	GravityAngleError  = 1e-4
	// HigherZonalShare is the secular effect of the higher zonal harmonics, as a share of that of J2.
	HigherZonalShare = 3e-3
	// FrozenEccentricity is how far J3 moves the centre about which the eccentricity vector turns.
	FrozenEccentricity = 1e-3
	// MeanDensityError is that of the air's density averaged over an orbit, as a share of it.
	MeanDensityError = 1.0 / 3
)

// MinPositionSigma is the floor, in km, under the sigma of a tracklet that gives only a position. It is an assumption.
const MinPositionSigma = 0.1

// MaxElementSetRMS bounds the RMS of an element set's fit that is ok, as a share of the semi-major axis: 7 km in low
// orbit. It is a choice of this program.
const MaxElementSetRMS = 1e-3
