package tuning

// A probability of collision counts as diluted if it is under ActionProbability, and smaller covariances of the same
// shape would raise it DilutionFactor times and past WatchProbability. They are working assumptions, near the levels
// at which operators commonly plan a manoeuvre and start to watch an approach.
const (
	ActionProbability = 1e-4
	WatchProbability  = 1e-5
	DilutionFactor    = 2
)
