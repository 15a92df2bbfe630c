package tuning

// The catalogue's search for manoeuvres. These are working assumptions, with no published source.
const (
	// ScreenedBurn, in km/s, and ScreenedThrust, in km/s², are the sigmas of the manoeuvre by which an object's gate is
	// widened for a tracklet that fits nothing. PairGate lets about three times such a burn through.
	ScreenedBurn   = 5e-3
	ScreenedThrust = 1e-7
	// FarthestBurn takes the place of ScreenedBurn where several tracklets have fixed the later orbit.
	FarthestBurn = 2.5e-2
	// RivalEffort is how many times larger a manoeuvre must be to be ruled out in favour of another. Their odds go with
	// the cube: 125 to 1.
	RivalEffort = 5
	// ContinuitySigmas is by how much an orbit may lie, along the track, beyond where a manoeuvre could have put it.
	ContinuitySigmas = 5
	// TrainSpread is the sigma, in km/s, of the speeds by which the members of a train differ.
	TrainSpread = 5e-4
)

// Break-ups. These are working assumptions.
const (
	// FewestPieces is how many new objects must have left an older one at one time. Two can meet it by chance.
	FewestPieces = 3
	// LeastParting and LargestParting bound a piece's speed from its parent, in km/s. Slower ones fly in formation.
	LeastParting   = 5e-4
	LargestParting = 0.5
	// MeetingDistance is how far apart, in km, mean elements may put two objects that are in one place.
	MeetingDistance = 10
	// MaxAlongTrackForMeeting bounds the along-track sigma, in km, of an orbit that is traced back to a parent.
	MaxAlongTrackForMeeting = 100
)

// Decay.
const (
	// LifetimeError is the sigma of the time that is left, as a share of it, for a known drag coefficient. It stands for
	// the air to come, and makes the window of two sigmas the customary ±20%.
	LifetimeError = 0.1
	// LeastScaleHeight is that of the air, in km, where an orbit has days to live. Its life is about the time in which
	// it sinks by so much at its present rate.
	LeastScaleHeight = 20
)
