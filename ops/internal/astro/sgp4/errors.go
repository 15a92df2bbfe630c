package sgp4

import "errors"

// The reasons why New or At fails. The error codes are those of Vallado's reference implementation.
var (
	// ErrElements means that the elements describe no orbit at any time.
	ErrElements = errors.New("not a valid element set")
	// ErrDecayed means that the orbit has met the ground between the epoch and the time asked for.
	ErrDecayed = errors.New("the element set has decayed")
	// ErrEccentricity is error code 1. It is the usual end of a nearly circular orbit under drag.
	ErrEccentricity = errors.New("the element set's mean eccentricity has left the range 0 to 1")
	// ErrMeanMotion is error code 2.
	ErrMeanMotion = errors.New("the element set's mean motion has fallen to zero")
	// ErrPerturbedEccentricity is error code 3.
	ErrPerturbedEccentricity = errors.New("the Sun and Moon take the element set's eccentricity out of the range 0 to 1")
	// ErrSemiLatusRectum is error code 4.
	ErrSemiLatusRectum = errors.New("the element set's semi-latus rectum is negative")
)

// The reasons that Doubt gives for not trusting a state.
var (
	// ErrReentering means that the mean perigee is inside the dense atmosphere.
	ErrReentering = errors.New("the element set's perigee is under 100 km")
	// ErrOld means that the time is far from the epoch.
	ErrOld = errors.New("the element set is more than 60 days from its epoch")
	// ErrDragged means that the position depends mostly on B*, which is seldom known to better than 10%.
	ErrDragged = errors.New("the element set is too old for its drag, " +
		"which has moved it more than 30 degrees along the orbit")
)
