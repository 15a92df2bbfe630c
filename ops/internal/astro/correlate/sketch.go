package correlate

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The places of the elements in a normal.
const (
	motion    = orbit.MeanMotion
	shapeX    = orbit.EccentricityX
	shapeY    = orbit.EccentricityY
	tiltX     = orbit.InclinationX
	tiltY     = orbit.InclinationY
	longitude = orbit.MeanLongitude
)

// normal is a normal distribution of mean equinoctial elements, prograde ones in TEME.
type normal struct {
	mean       vec.V6
	covariance vec.M6
}

// sketch is an orbit under the steady effects of J2 and drag alone. It predicts in a microsecond, to some
// kilometres, and its covariance allows for all that it leaves out. It only chooses what is worth a numerical fit.
type sketch struct {
	normal
	epoch pipe.Time
	// The rates of the node, the longitude of perigee and the mean longitude.
	node, perigee, advance rate
	// decay is the rate of the mean motion, in rad/s².
	decay, decaySigma float64
	// bulge is J2·(R/p)², and tide the like share of the Sun and the Moon.
	bulge, tide float64
}

// rate is that of an angle in rad/s, with its derivatives by the elements.
type rate struct {
	value float64
	by    vec.V6
}

// plane is where an orbit's pole points at some time, to within a radius.
type plane struct {
	pole   vec.V3
	radius float64
}

func (s *sketch) since(t pipe.Time) float64 { return t.Sub(s.epoch).Seconds() }

func (s *sketch) period() float64 { return 2 * math.Pi / s.mean[motion] }

func (s *sketch) axis() float64 { return math.Cbrt(orbit.Mu / square(s.mean[motion])) }

func (s *sketch) longitudeAt(span float64) float64 {
	return s.mean[longitude] + span*(s.advance.value+s.decay*span/2)
}

// longitudeVariance is that of longitudeAt, without the smaller terms that at adds.
func (s *sketch) longitudeVariance(span float64) float64 {
	c := &s.covariance
	return c[longitude][longitude] + span*(2*c[longitude][motion]+span*c[motion][motion]) + square(s.decaySigma*span*span/2)
}

// alongTrack gives the sigma of the position along the orbit at t, in km.
func (s *sketch) alongTrack(t pipe.Time) float64 {
	return s.axis() * math.Sqrt(s.longitudeVariance(s.since(t)))
}

// tiltScale is the change of the inclination elements that turns the pole by a radian.
func (n *normal) tiltScale() float64 { return (1 + square(n.mean[tiltX]) + square(n.mean[tiltY])) / 2 }

// tiltDrift gives the sigma, in radians, by which the pole strays from the theory in a span.
func (s *sketch) tiltDrift(span float64) float64 {
	const higherZonals = 3e-3 // of the effect of J2
	sinking := (math.Abs(s.decay) + s.decaySigma) * math.Abs(span) / s.mean[motion]
	return math.Abs(span) * s.mean[motion] * (s.bulge*(higherZonals+2*sinking) + s.tide)
}

func (s *sketch) planeAt(t pipe.Time) plane {
	span, scale, c := s.since(t), s.tiltScale(), &s.covariance
	x, y := turn(s.mean[tiltX], s.mean[tiltY], s.node.value*span)
	variance := (c[tiltX][tiltX]+c[tiltY][tiltY])/square(scale) + square(span)*c.Quadratic(&s.node.by) + square(s.tiltDrift(span))
	return plane{vec.V3{X: y / scale, Y: -x / scale, Z: 1/scale - 1}, tuning.ScreeningSigmas * math.Sqrt(variance)}
}

func (p *plane) meets(other *plane) bool {
	apart := p.pole.Sub(other.pole)
	return apart.Dot(apart) <= square(p.radius)+square(other.radius)
}

// at gives the prediction for t. Its longitude counts whole turns.
func (s *sketch) at(t pipe.Time) (n normal) {
	span := s.since(t)
	var transition vec.M6
	n.mean[motion], transition[motion][motion] = s.mean[motion]+s.decay*span, 1
	n.mean[longitude], transition[longitude][longitude] = s.longitudeAt(span), 1
	transition[longitude].Accumulate(span, &s.advance.by)
	for x, r := range [...]*rate{shapeX: &s.perigee, tiltX: &s.node} {
		if r == nil {
			continue
		}
		y := x + 1
		sin, cos := math.Sincos(r.value * span)
		n.mean[x], n.mean[y] = cos*s.mean[x]-sin*s.mean[y], sin*s.mean[x]+cos*s.mean[y]
		transition[x][x], transition[x][y], transition[y][x], transition[y][y] = cos, -sin, sin, cos
		transition[x].Accumulate(-span*n.mean[y], &r.by)
		transition[y].Accumulate(span*n.mean[x], &r.by)
	}
	n.covariance = transition.Sandwich(&s.covariance)
	n.covariance.AccumulateOuter(&vec.V6{motion: s.decaySigma * span, longitude: s.decaySigma * span * span / 2})

	// J3 moves the centre about which the eccentricity vector turns.
	const frozenEccentricity = 1e-3
	tilt, sinking := s.tiltDrift(span), (math.Abs(s.decay)+s.decaySigma)*math.Abs(span)/s.mean[motion]
	shape := frozenEccentricity*min(2, math.Abs((s.perigee.value-s.node.value)*span)) + sinking/2 +
		4*tilt*math.Hypot(s.mean[shapeX], s.mean[shapeY])
	n.blur(0, shape, tilt, tilt)
	return n
}

// blur adds independent errors: a share of the mean motion, and angles.
func (n *normal) blur(period, shape, tilt, along float64) {
	tilt *= n.tiltScale()
	for i, sigma := range (vec.V6{period * n.mean[motion], shape, shape, tilt, tilt, along}) {
		n.covariance[i][i] += sigma * sigma
	}
}

// meeting is one count of revolutions by which a sketch can come to another's place.
type meeting struct {
	normal    // the prediction, with the other's count of turns
	chiSquare float64
}

// meetings gives the ways in which s, carried to the other's epoch, agrees with it within a gate on χ².
func (s *sketch) meetings(other *sketch, gate float64) (ways []meeting) {
	const mostTurns = 8
	if !s.mayMeet(other) {
		return nil
	}
	predicted := s.at(other.epoch)
	predicted.mean[longitude] = other.mean[longitude] + math.Remainder(predicted.mean[longitude]-other.mean[longitude], 2*math.Pi)
	apart, weight, ok := predicted.compare(&other.normal)
	if !ok {
		return nil
	}
	// χ² is a parabola in the difference of longitude.
	slope, curvature := weight[longitude].Dot(&apart), weight[longitude][longitude]
	best, least := -slope/curvature, weight.Quadratic(&apart)-slope*slope/curvature
	reach := math.Sqrt((gate - least) / curvature)
	if !(reach < mostTurns*2*math.Pi) {
		return nil
	}
	for turns := math.Ceil((best - reach) / (2 * math.Pi)); turns*2*math.Pi <= best+reach; turns++ {
		way := meeting{predicted, least + curvature*square(turns*2*math.Pi-best)}
		way.mean[longitude] += turns * 2 * math.Pi
		ways = append(ways, way)
	}
	return ways
}

// mayMeet tests the period and the place along the orbit, which takes no matrix.
func (s *sketch) mayMeet(other *sketch) bool {
	span, c := s.since(other.epoch), &other.covariance
	within := func(difference, variance float64) bool {
		return square(difference) <= 2*square(tuning.ScreeningSigmas)*variance
	}
	return within(s.mean[motion]+s.decay*span-other.mean[motion], s.covariance[motion][motion]+c[motion][motion]+square(s.decaySigma*span)) &&
		within(math.Remainder(s.longitudeAt(span)-other.mean[longitude], 2*math.Pi),
			s.longitudeVariance(span)+square(s.tiltDrift(span))+c[longitude][longitude])
}

// compare gives n less the other, and the inverse of that difference's covariance.
func (n *normal) compare(other *normal) (apart vec.V6, weight vec.M6, ok bool) {
	apart, sum := n.mean, n.covariance
	apart.Accumulate(-1, &other.mean)
	sum.Accumulate(1, &other.covariance)
	weight, ok = sum.InverseSymmetric()
	return apart, weight, ok
}

// distance gives the χ² between two independent estimates of the same elements.
func (n *normal) distance(other *normal) float64 {
	apart, weight, ok := n.compare(other)
	if !ok {
		return math.Inf(1)
	}
	return weight.Quadratic(&apart)
}

// fuse gives what two independent estimates say together. Their distance must be finite.
func (n *normal) fuse(other *normal) normal {
	apart, weight, _ := n.compare(other)
	var gain, rest vec.M6
	for i := range gain {
		gain[i] = weight.Apply(&n.covariance[i])
		rest[i][i] = 1
	}
	rest.Accumulate(-1, &gain)
	// Joseph's form, which rounding cannot make indefinite.
	fused, change, added := normal{n.mean, rest.Sandwich(&n.covariance)}, gain.Apply(&apart), gain.Sandwich(&other.covariance)
	fused.mean.Accumulate(-1, &change)
	fused.covariance.Accumulate(1, &added)
	return fused
}

// passes tells whether the orbit can be at a position in TEME at t, which is known to within sigma km.
func (s *sketch) passes(t pipe.Time, position vec.V3, sigma float64) bool {
	distance, p := position.Norm(), s.planeAt(t)
	slack := tuning.ScreeningSigmas*sigma + 3*s.bulge*distance // the swings that J2 causes in each revolution
	if math.Abs(p.pole.Dot(position)) > slack+p.radius*distance {
		return false
	}
	n := s.at(t)
	state, err := orbit.Equinoctial{Elements: n.mean}.State(t)
	if err != nil {
		return false
	}
	c, axis := &n.covariance, s.axis()
	slack += 2*tuning.ScreeningSigmas*axis*math.Sqrt(c[shapeX][shapeX]+c[shapeY][shapeY]) + p.radius*distance
	along := tuning.ScreeningSigmas * math.Sqrt(c[longitude][longitude]) * state.Velocity.Norm() / n.mean[motion]
	climb := math.Abs(state.Velocity.Unit().Dot(state.Position.Unit()))
	return position.Sub(state.Position).Norm() <= slack+along &&
		math.Abs(distance-state.Position.Norm()) <= slack+along*(climb+along/axis)
}

func turn(x, y, angle float64) (turnedX, turnedY float64) {
	sin, cos := math.Sincos(angle)
	return cos*x - sin*y, sin*x + cos*y
}

func square(x float64) float64 { return x * x }
