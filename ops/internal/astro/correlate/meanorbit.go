package correlate

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The indices of the equinoctial elements.
const (
	motion    = orbit.MeanMotion
	eccX      = orbit.EccentricityX
	eccY      = orbit.EccentricityY
	incX      = orbit.InclinationX
	incY      = orbit.InclinationY
	longitude = orbit.MeanLongitude
)

// gaussian is a normal distribution of mean equinoctial elements in TEME, in rad and rad/s.
type gaussian struct {
	elements   vec.V6
	covariance vec.M6
}

// meanOrbit is mean elements that move at the secular rates of J2 and drag. A prediction takes a microsecond and is
// good to some kilometres, and its covariance allows for what the theory leaves out. It is used only to choose what is
// worth a numerical fit.
type meanOrbit struct {
	gaussian
	precession
	epoch pipe.Time
	// retrograde is that of orbit.Equinoctial. The theory is the same in its frame, as J2 is symmetric.
	retrograde bool
	// The rates of the node, the longitude of perigee and the mean longitude.
	nodeRate, perigeeRate, longitudeRate secularRate
	// nDot is the rate of the mean motion from drag, in rad/s².
	nDot, nDotSigma float64
	// j2 and thirdBody are the relative sizes of the perturbations: J2·(R/p)², and that of the Sun and the Moon.
	j2, thirdBody float64
}

// secularRate is that of an angle in rad/s, with its partial derivatives by the elements.
type secularRate struct {
	value    float64
	partials vec.V6
}

func (s *meanOrbit) since(t pipe.Time) float64 { return t.Sub(s.epoch).Seconds() }

func (s *meanOrbit) period() float64 { return 2 * math.Pi / s.elements[motion] }

func (s *meanOrbit) axis() float64 { return math.Cbrt(orbit.Mu / square(s.elements[motion])) }

// longitudeAt gives the mean longitude span seconds after the epoch.
func (s *meanOrbit) longitudeAt(span float64) float64 {
	return s.elements[longitude] + span*(s.longitudeRate.value+s.nDot*span/2)
}

// longitudeVariance is that of longitudeAt, without the smaller terms that at adds.
func (s *meanOrbit) longitudeVariance(span float64) float64 {
	c, drag := &s.covariance, s.nDotSigma*span*span/2
	return c[longitude][longitude] + span*(2*c[longitude][motion]+span*c[motion][motion]) + square(drag)
}

// alongTrack gives the sigma of the position along the orbit at t, in km.
func (s *meanOrbit) alongTrack(t pipe.Time) float64 {
	return s.axis() * math.Sqrt(s.longitudeVariance(s.since(t)))
}

// incScale is the change of the inclination elements that turns the pole by a radian.
func (n *gaussian) incScale() float64 {
	return (1 + square(n.elements[incX]) + square(n.elements[incY])) / 2
}

// at gives the prediction for t. Its longitude counts whole turns.
func (s *meanOrbit) at(t pipe.Time) (n gaussian) {
	span := s.since(t)
	var transition vec.M6
	n.elements[motion], transition[motion][motion] = s.elements[motion]+s.nDot*span, 1
	n.elements[longitude], transition[longitude][longitude] = s.longitudeAt(span), 1
	transition[longitude].Accumulate(span, &s.longitudeRate.partials)
	for x, r := range [...]*secularRate{eccX: &s.perigeeRate, incX: &s.nodeRate} {
		if r == nil {
			continue
		}
		y := x + 1
		sin, cos := math.Sincos(r.value * span)
		n.elements[x], n.elements[y] = cos*s.elements[x]-sin*s.elements[y], sin*s.elements[x]+cos*s.elements[y]
		transition[x][x], transition[x][y], transition[y][x], transition[y][y] = cos, -sin, sin, cos
		transition[x].Accumulate(-span*n.elements[y], &r.partials)
		transition[y].Accumulate(span*n.elements[x], &r.partials)
	}
	n.covariance = transition.Sandwich(&s.covariance)
	n.covariance.AccumulateOuter(&vec.V6{motion: s.nDotSigma * span, longitude: s.nDotSigma * span * span / 2})

	tilt, decayShare := s.poleSigma(span), (math.Abs(s.nDot)+s.nDotSigma)*math.Abs(span)/s.elements[motion]
	ecc := tuning.FrozenEccentricity*min(2, math.Abs((s.perigeeRate.value-s.nodeRate.value)*span)) + decayShare/2 +
		4*tilt*math.Hypot(s.elements[eccX], s.elements[eccY])
	n.addNoise(0, ecc, tilt, tilt)
	return n
}

// addNoise adds independent errors with these sigmas: a share of the mean motion, the eccentricity, and two angles in
// rad.
func (n *gaussian) addNoise(motionShare, ecc, tilt, along float64) {
	tilt *= n.incScale()
	for i, sigma := range (vec.V6{motionShare * n.elements[motion], ecc, ecc, tilt, tilt, along}) {
		n.covariance[i][i] += sigma * sigma
	}
}

// alignment is a prediction that agrees with another orbit for one count of the revolutions between them.
type alignment struct {
	gaussian  // the prediction, with its longitude near the other's
	chiSquare float64
}

// alignments propagates s to the other's epoch, and gives each count of revolutions whose chi-square is in the gate.
func (s *meanOrbit) alignments(other *meanOrbit, gate float64) (ways []alignment) {
	const mostTurns = 8
	if s.retrograde != other.retrograde {
		s = s.turnedOver()
	}
	if s == nil || !s.mayAlign(other) {
		return nil
	}
	predicted := s.at(other.epoch)
	if !(predicted.distanceUpTo(&other.gaussian, longitude, gate) <= gate) {
		return nil
	}
	offset := math.Remainder(predicted.elements[longitude]-other.elements[longitude], 2*math.Pi)
	predicted.elements[longitude] = other.elements[longitude] + offset
	apart, weight, ok := predicted.compare(&other.gaussian)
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
		way := alignment{predicted, least + curvature*square(turns*2*math.Pi-best)}
		way.elements[longitude] += turns * 2 * math.Pi
		ways = append(ways, way)
	}
	return ways
}

// turnedOver gives the same orbit in the other kind of elements, or nil if it is singular in those.
func (s *meanOrbit) turnedOver() *meanOrbit {
	own := orbit.Equinoctial{Elements: s.elements, Retrograde: s.retrograde}
	state, err := own.State(s.epoch)
	byOwn, _, singular := own.Jacobians()
	if err != nil || singular != nil {
		return nil
	}
	other, err := state.Equinoctial(!s.retrograde)
	_, byState, singular := other.Jacobians()
	if err != nil || singular != nil {
		return nil
	}
	turned := *s
	turned.elements, turned.retrograde = other.Elements, other.Retrograde
	turned.covariance = byState.Sandwich(new(byOwn.Sandwich(&s.covariance)))
	turned.setRates()
	return &turned
}

// mayAlign gates the mean motion and the mean longitude one by one, which needs no matrix inverse.
func (s *meanOrbit) mayAlign(other *meanOrbit) bool {
	span, c := s.since(other.epoch), &other.covariance
	within := func(difference, variance float64) bool {
		return square(difference) <= 2*square(tuning.ScreeningSigmas)*variance
	}
	motionVariance := s.covariance[motion][motion] + c[motion][motion] + square(s.nDotSigma*span)
	if !within(s.elements[motion]+s.nDot*span-other.elements[motion], motionVariance) {
		return false
	}
	ahead := s.longitudeAt(span) - other.elements[longitude]
	ahead -= 2 * math.Pi * math.RoundToEven(ahead/(2*math.Pi)) // much faster than math.Remainder
	return within(ahead, s.longitudeVariance(span)+square(s.poleSigma(span))+c[longitude][longitude])
}

// compare gives n less the other, and the inverse of that difference's covariance.
func (n *gaussian) compare(other *gaussian) (apart vec.V6, weight vec.M6, ok bool) {
	apart, sum := n.elements, n.covariance
	apart.Accumulate(-1, &other.elements)
	sum.Accumulate(1, &other.covariance)
	weight, ok = sum.InverseSymmetric()
	return apart, weight, ok
}

// mahalanobis gives the squared Mahalanobis distance between two independent estimates of the same elements.
// It may be infinite where it is above a limit.
func (n *gaussian) mahalanobis(other *gaussian, limit float64) float64 {
	return n.distanceUpTo(other, len(n.elements), limit)
}

// distanceUpTo is mahalanobis for the elements before an index. It whitens them one by one with Cholesky's factor, so
// most strangers are ruled out by the first few.
func (n *gaussian) distanceUpTo(other *gaussian, end int, limit float64) (sum float64) {
	var low vec.M6 // its diagonal is inverted
	var white vec.V6
	for i := range end {
		variance := n.covariance[i][i] + other.covariance[i][i]
		apart, rest := n.elements[i]-other.elements[i], variance
		for j := range i {
			x := n.covariance[i][j] + other.covariance[i][j]
			for k := range j {
				x -= low[i][k] * low[j][k]
			}
			x *= low[j][j]
			low[i][j], apart, rest = x, apart-x*white[j], rest-x*x
		}
		low[i][i] = 1 / math.Sqrt(rest)
		white[i] = apart * low[i][i]
		if sum += square(white[i]); !(rest > 1e-14*variance && sum <= limit) {
			return math.Inf(1)
		}
	}
	return sum
}

// fuse combines two independent estimates by a Kalman update. Their distance must be finite.
func (n *gaussian) fuse(other *gaussian) gaussian {
	apart, weight, _ := n.compare(other)
	var gain, rest vec.M6
	for i := range gain {
		gain[i] = weight.Apply(&n.covariance[i])
		rest[i][i] = 1
	}
	rest.Accumulate(-1, &gain)
	// Joseph's form, which rounding cannot make indefinite.
	fused := gaussian{n.elements, rest.Sandwich(&n.covariance)}
	change, added := gain.Apply(&apart), gain.Sandwich(&other.covariance)
	fused.elements.Accumulate(-1, &change)
	fused.covariance.Accumulate(1, &added)
	return fused
}

// mayBeAt tells whether the orbit can be at a position in TEME at t, which is known to within sigma km.
func (s *meanOrbit) mayBeAt(t pipe.Time, position vec.V3, sigma float64) bool {
	distance, p := position.Norm(), s.planeAt(t)
	tolerance := tuning.ScreeningSigmas*sigma + 3*s.j2*distance // the short-period terms of J2
	if math.Abs(p.pole.Dot(position)) > tolerance+p.radius*distance || !s.mayFace(t, position, &p, tolerance/distance) {
		return false
	}
	n := s.at(t)
	state, err := orbit.Equinoctial{Elements: n.elements, Retrograde: s.retrograde}.State(t)
	if err != nil {
		return false
	}
	c, axis := &n.covariance, s.axis()
	tolerance += 2*tuning.ScreeningSigmas*axis*math.Sqrt(c[eccX][eccX]+c[eccY][eccY]) + p.radius*distance
	along := tuning.ScreeningSigmas * math.Sqrt(c[longitude][longitude]) * state.Velocity.Norm() / n.elements[motion]
	sinFlightPath := math.Abs(state.Velocity.Unit().Dot(state.Position.Unit()))
	return position.Sub(state.Position).Norm() <= tolerance+along &&
		math.Abs(distance-state.Position.Norm()) <= tolerance+along*(sinFlightPath+along/axis)
}

// mayFace tests only the longitude of a position, in the orbit's plane at t and with some slack in rad. That rules out
// most of a cloud without solving Kepler's equation. Its bounds are generous, and hold for a small eccentricity.
func (s *meanOrbit) mayFace(t pipe.Time, position vec.V3, p *plane, slack float64) bool {
	const roundest = 0.2
	span, c := s.since(t), &s.covariance
	eccentricity := math.Sqrt(square(s.elements[eccX]) + square(s.elements[eccY]))
	pole, r := flipped(p.pole, s.retrograde), flipped(position, s.retrograde)
	if eccentricity > roundest || pole.Z < -0.5 {
		return true
	}
	// This turns the plane into the equator about the line of nodes, which keeps longitudes.
	lift := r.Z / (1 + pole.Z)
	ahead := s.longitudeAt(span) - math.Atan2(r.Y-pole.Y*lift, r.X-pole.X*lift)
	ahead -= 2 * math.Pi * math.RoundToEven(ahead/(2*math.Pi))
	shape := math.Sqrt(c[eccX][eccX]+c[eccY][eccY]) + 3*tuning.FrozenEccentricity +
		(math.Abs(s.nDot)+s.nDotSigma)*math.Abs(span)/s.elements[motion]
	along := 2*shape + math.Sqrt(s.longitudeVariance(span))
	return math.Abs(ahead) <= 2.1*eccentricity+2*(slack+2*p.radius+tuning.ScreeningSigmas*along)
}

func square(x float64) float64 { return x * x }
