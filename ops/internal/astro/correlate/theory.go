package correlate

import (
	"math"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

const (
	// j2R2 is J2·R² of EGM96, in km².
	j2R2 = 1.0826267e-3 * orbit.EarthRadius * orbit.EarthRadius
	// thirdBodyGradient is the sum of μ/d³ over the Moon and the Sun, in 1/s².
	thirdBodyGradient = 1.3e-13
	// retrogradeFrom is the inclination, in rad, above which the elements are retrograde. Few orbits lie near it.
	retrogradeFrom = 0.75 * math.Pi
)

// meanOrbitOf converts a GCRF state and its force parameters. It gives nil if the orbit is not an ellipse.
func (m *Model) meanOrbitOf(state orbit.State, covariance *vec.M6, values, sigmas parameter.Values) *meanOrbit {
	toDate, ofDate := m.Force.Earth.Transform(earth.GCRF, earth.TEME, state.Epoch), state
	ofDate.Position, ofDate.Velocity = toDate.State(state.Position, state.Velocity)
	elements, err := meanElements(ofDate)
	if err != nil {
		return nil
	}
	_, byState, err := elements.Jacobians()
	if err != nil {
		return nil
	}
	turned := toDate.Covariance(*covariance)
	s := &meanOrbit{gaussian: gaussian{elements.Elements, byState.Sandwich(&turned)}, epoch: state.Epoch}
	s.retrograde = elements.Retrograde
	s.setRates()
	s.addTheoryError()
	for i, rate := range m.motionRates(state) {
		s.nDot += rate * values[i]
		s.nDotSigma = math.Hypot(s.nDotSigma, rate*math.Hypot(sigmas[i], values[i]*tuning.MeanDensityError))
	}
	s.setPrecession()
	return s
}

func (m *Model) meanOrbitOfEstimate(e *estimate.Estimate) *meanOrbit {
	state, err := e.State()
	covariance, singular := e.Covariance()
	if err != nil || singular != nil {
		return nil
	}
	values, sigmas := e.Values()
	return m.meanOrbitOf(state, &covariance.State, values, sigmas)
}

// meanElements removes the short-period terms of J2 from an osculating state, to first order and for a small
// eccentricity (Hoots and Roehrich, Spacetrack Report 3, section 6). The mean motion follows from the energy instead,
// which holds for any eccentricity.
func meanElements(state orbit.State) (orbit.Equinoctial, error) {
	k, r := state.Keplerian(), state.Position.Norm()
	if !(k.SemiMajorAxis > 0 && k.Eccentricity < 1) {
		return orbit.Equinoctial{}, orbit.ErrUnbound
	}
	root, latitude := math.Sqrt(1-square(k.Eccentricity)), k.ArgPerigee+k.TrueAnomaly
	sinI, cosI := math.Sincos(k.Inclination)
	sin2u, cos2u := math.Sincos(2 * latitude)
	p, zonal := k.SemiMajorAxis*root*root, 3*square(cosI)-1
	share := j2R2 / (2 * p * p)
	rateTerm := share * p * math.Sqrt(orbit.Mu/k.SemiMajorAxis) / k.SemiMajorAxis

	axes := orbit.Keplerian{
		SemiMajorAxis: 1,
		Inclination:   k.Inclination - 1.5*share*cosI*sinI*cos2u,
		RAAN:          k.RAAN - 1.5*share*cosI*sin2u,
		TrueAnomaly:   latitude + share*(7*square(cosI)-1)*sin2u/4,
	}.State(state.Epoch)
	up, forward := axes.Position, axes.Velocity.Unit()
	radialSpeed := state.Position.Dot(state.Velocity)/r + rateTerm*square(sinI)*sin2u
	speed := state.Position.Cross(state.Velocity).Norm()/r - rateTerm*(square(sinI)*cos2u+1.5*zonal)
	elements, err := orbit.State{
		Position: up.Scale(r*(1+1.5*share*root*zonal) - share*p*square(sinI)*cos2u/2),
		Velocity: up.Scale(radialSpeed).AddScaled(speed, forward),
	}.Equinoctial(k.Inclination > retrogradeFrom)

	potential := j2R2 * (3*square(state.Position.Z/r) - 1) / (r * r * r)
	average := -j2R2 * zonal / (2 * square(k.SemiMajorAxis*root) * k.SemiMajorAxis * root)
	inverseAxis := 1/k.SemiMajorAxis - potential + average
	elements.Elements[motion] = inverseAxis * math.Sqrt(orbit.Mu*inverseAxis)
	return elements, err
}

// setRates sets the secular rates to first order in J2.
func (s *meanOrbit) setRates() {
	e := &s.elements
	n, eta2, scale := e[motion], 1-square(e[eccX])-square(e[eccY]), s.incScale() // eta2 is 1 − e²
	cos, root := 1/scale-1, math.Sqrt(eta2)
	s.j2, s.thirdBody = j2R2/square(s.axis()*eta2), thirdBodyGradient/(n*n)
	of := func(factor, byCos float64) secularRate {
		value := factor * n * s.j2
		byEcc, byInc := 4*value/eta2, -byCos*n*s.j2/square(scale)
		byMotion := 7 * value / (3 * n)
		return secularRate{value, vec.V6{byMotion, byEcc * e[eccX], byEcc * e[eccY], byInc * e[incX], byInc * e[incY]}}
	}
	perigee, perigeeByCos := 0.75*(5*cos*cos-1)-1.5*cos, 7.5*cos-1.5
	s.nodeRate, s.perigeeRate = of(-1.5*cos, -1.5), of(perigee, perigeeByCos)
	s.longitudeRate = of(perigee+0.75*root*(3*cos*cos-1), perigeeByCos+4.5*root*cos)
	s.longitudeRate.value += n
	s.longitudeRate.partials[motion]++
}

// addTheoryError widens the covariance by the periodic terms that meanElements leaves in. It also adds the second-order
// terms of the errors, since a short tracklet's error ellipsoid is thin and curves in these elements.
func (s *meanOrbit) addTheoryError() {
	c := &s.covariance
	secondOrder := 2 * (c[eccX][eccX] + c[eccY][eccY] + (c[incX][incX]+c[incY][incY])/square(s.incScale()))
	eccentricity := math.Hypot(s.elements[eccX], s.elements[eccY])
	angle := tuning.GravityAngleError + 2*s.j2*eccentricity + 2*s.thirdBody + secondOrder
	s.addNoise(tuning.GravityMotionError+3*s.thirdBody+secondOrder, angle, angle, 1.5*angle)
}

// motionRates gives the secular rate of the mean motion for a unit of each parameter, in rad/s².
func (m *Model) motionRates(state orbit.State) (rates parameter.Values) {
	// Radii are in km. Drag is taken no lower than lowest, as a short tracklet can put the perigee far too low.
	const samples, lowest, highest = 24, orbit.EarthRadius + 170, orbit.EarthRadius + 2500
	k := state.Keplerian()
	if k.SemiMajorAxis*(1-k.Eccentricity) > highest {
		return rates
	}
	var at force.Instant
	var a force.Acceleration
	var time float64
	m.Force.Prepare(&at, state.Epoch, new(force.Sky))
	for i := range samples {
		k.TrueAnomaly = 2 * math.Pi * float64(i) / samples
		s := k.State(state.Epoch)
		r := s.Position.Norm()
		m.Force.EvaluatePartials(&at, s.Position.Scale(max(1, lowest/r)), s.Velocity, &a)
		// The time between samples is in proportion to r².
		for j := range m.Force.Parameters {
			rates[j] += r * r * a.ByParameter[j].Dot(s.Velocity)
		}
		time += r * r
	}
	for j, power := range rates {
		rates[j] = -3 * power / time / math.Sqrt(orbit.Mu*k.SemiMajorAxis)
	}
	return rates
}
