package sgp4

import (
	"errors"
	"math"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// deepSpacePeriod is the shortest period, in minutes, that gets the deep-space terms: Sun, Moon and resonance.
const deepSpacePeriod = 225

// State is a position (km) and velocity (km/s) in TEME, the true equator and mean equinox of date.
type State struct {
	Position, Velocity vec.V3
}

// Propagator gives the states of one element set. It is safe for concurrent use.
type Propagator struct {
	elements    Elements
	initial     meanElements // at the epoch
	meanMotion  float64      // Brouwer's, in radians a minute
	inclination inclinationTerms
	rates       meanElements // the secular rates due to J2 and J4
	drag        drag
	deep        *deepSpace // nil for a near-Earth orbit
}

// New prepares the theory for one element set. The error wraps ErrElements.
func New(elements Elements) (*Propagator, error) {
	if err := elements.Validate(); err != nil {
		return nil, err
	}
	p := &Propagator{elements: elements}
	p.initial, p.meanMotion = elements.brouwer()
	p.inclination = newInclinationTerms(p.initial.inclination)
	p.rates = zonalRates(p.initial, p.meanMotion, p.inclination)
	if twoPi/p.meanMotion >= deepSpacePeriod {
		p.deep = newDeepSpace(p)
	}
	p.drag = newDrag(p)
	return p, nil
}

// At gives the state at t, or one of the package's errors. Once the orbit has met the ground it gives ErrDecayed,
// although the published equations would raise the orbit again. See also Doubt.
func (p *Propagator) At(t pipe.Time) (State, error) {
	minutes := p.minutesTo(t)
	m, err := p.meanAt(minutes)
	if err != nil {
		return State{}, err
	}
	// The reference test cases expect states from deep-space orbits whose perigee is underground. Doubt flags those.
	if p.deep == nil && m.perigeeRadius() < 1 && p.hasHitGround(m, minutes) {
		return State{}, ErrDecayed
	}
	inclined := p.inclination
	if p.deep != nil {
		if m, err = p.deep.addPeriodics(m, minutes); err != nil {
			return State{}, err
		}
		inclined = newInclinationTerms(m.inclination)
	}
	return osculatingState(m, inclined)
}

// Doubt says why the state that At gives for t should not be trusted, or gives nil.
func (p *Propagator) Doubt(t pipe.Time) error {
	const (
		oldest        = 60 * minutesPerDay
		lowestPerigee = 1 + 100/earthRadius
		longestDrift  = 30 * degree
	)
	minutes := p.minutesTo(t)
	m, err := p.meanAt(minutes)
	switch {
	case err != nil:
		return err
	case math.Abs(minutes) > oldest:
		return ErrOld
	case m.perigeeRadius() < lowestPerigee:
		return ErrReentering
	case math.Abs(p.drag.drift(minutes)) > longestDrift:
		return ErrDragged
	}
	return nil
}

// minutesTo gives the minutes elapsed from the epoch to t, leap seconds included.
func (p *Propagator) minutesTo(t pipe.Time) float64 {
	return float64(t.Sub(p.elements.Epoch)) / 60e9
}

// meanAt gives the mean elements after the secular effects of gravity and drag.
func (p *Propagator) meanAt(minutes float64) (meanElements, error) {
	m := p.initial
	m.raan += p.rates.raan * minutes
	m.argPerigee += p.rates.argPerigee * minutes
	m.meanAnomaly += p.rates.meanAnomaly * minutes
	m.raan += p.drag.nodeAcceleration * minutes * minutes
	if p.deep != nil {
		if err := p.deep.addSecular(&m, minutes); err != nil {
			return m, err
		}
	}
	if err := p.drag.apply(&m, minutes); err != nil {
		return m, err
	}
	if m.eccentricity >= 1 || m.eccentricity < -0.001 {
		return m, ErrEccentricity
	}
	m.eccentricity = max(m.eccentricity, 1e-6)
	return m, nil
}

func (m meanElements) perigeeRadius() float64 { return m.axis * (1 - m.eccentricity) }

// hasHitGround tells whether the object has passed perigee since the epoch, with that perigee underground.
func (p *Propagator) hasHitGround(m meanElements, minutes float64) bool {
	direction := math.Copysign(1, minutes)
	pastPerigee := wrap(wrap(direction*m.meanAnomaly) + twoPi)
	sincePerigee := pastPerigee * m.axis * math.Sqrt(m.axis) / ke
	if sincePerigee > math.Abs(minutes) {
		return false
	}
	atPerigee, err := p.meanAt(minutes - direction*sincePerigee)
	return err != nil || atPerigee.perigeeRadius() < 1
}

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
