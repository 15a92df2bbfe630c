package correlate

import (
	"math"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

const (
	// oblateness is J2·R² of EGM96, in km².
	oblateness = 1.0826267e-3 * orbit.EarthRadius * orbit.EarthRadius
	// tidalPull is the sum of μ/d³ over the Moon and the Sun, in 1/s².
	tidalPull = 1.3e-13
)

// sketchOf gives the sketch of a GCRF state and its parameters, or nil if the orbit is no ellipse.
func (m *Model) sketchOf(state orbit.State, covariance *vec.M6, values, sigmas parameter.Values) *sketch {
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
	s := &sketch{normal: normal{elements.Elements, byState.Sandwich(&turned)}, epoch: state.Epoch}
	s.setRates()
	s.allowForTheory()
	// The air is known to about a third, and so is this average of it.
	for i, rate := range m.motionRates(state) {
		s.decay += rate * values[i]
		s.decaySigma = math.Hypot(s.decaySigma, rate*math.Hypot(sigmas[i], values[i]/3))
	}
	return s
}

func (m *Model) sketchOfEstimate(e *estimate.Estimate) *sketch {
	state, err := e.State()
	if err != nil {
		return nil
	}
	covariance, err := e.Covariance()
	if err != nil {
		return nil
	}
	values, sigmas := e.Values()
	return m.sketchOf(state, &covariance.State, values, sigmas)
}

// meanElements takes out of a state the swings that J2 causes in each revolution, to first order and for a small
// eccentricity (Hoots and Roehrich, Spacetrack Report 3, section 6). The mean motion follows from the energy instead,
// which holds for any eccentricity.
func meanElements(state orbit.State) (orbit.Equinoctial, error) {
	k, r := state.Keplerian(), state.Position.Norm()
	if !(k.SemiMajorAxis > 0 && k.Eccentricity < 1) {
		return orbit.Equinoctial{}, orbit.ErrUnbound
	}
	root, latitude := math.Sqrt(1-square(k.Eccentricity)), k.ArgPerigee+k.TrueAnomaly
	sinTilt, cosTilt := math.Sincos(k.Inclination)
	sinTwice, cosTwice := math.Sincos(2 * latitude)
	p, zonal := k.SemiMajorAxis*root*root, 3*square(cosTilt)-1
	share := oblateness / (2 * p * p)
	swing := share * p * math.Sqrt(orbit.Mu/k.SemiMajorAxis) / k.SemiMajorAxis

	axes := orbit.Keplerian{
		SemiMajorAxis: 1,
		Inclination:   k.Inclination - 1.5*share*cosTilt*sinTilt*cosTwice,
		RAAN:          k.RAAN - 1.5*share*cosTilt*sinTwice,
		TrueAnomaly:   latitude + share*(7*square(cosTilt)-1)*sinTwice/4,
	}.State(state.Epoch)
	up, forward := axes.Position, axes.Velocity.Unit()
	climb := state.Position.Dot(state.Velocity)/r + swing*square(sinTilt)*sinTwice
	speed := state.Position.Cross(state.Velocity).Norm()/r - swing*(square(sinTilt)*cosTwice+1.5*zonal)
	elements, err := orbit.State{
		Position: up.Scale(r*(1+1.5*share*root*zonal) - share*p*square(sinTilt)*cosTwice/2),
		Velocity: up.Scale(climb).AddScaled(speed, forward),
	}.Equinoctial(false)

	potential := oblateness * (3*square(state.Position.Z/r) - 1) / (r * r * r)
	average := -oblateness * zonal / (2 * square(k.SemiMajorAxis*root) * k.SemiMajorAxis * root)
	inverseAxis := 1/k.SemiMajorAxis - potential + average
	elements.Elements[motion] = inverseAxis * math.Sqrt(orbit.Mu*inverseAxis)
	return elements, err
}

// setRates gives the secular rates to first order in J2.
func (s *sketch) setRates() {
	e := &s.mean
	n, roundness, scale := e[motion], 1-square(e[shapeX])-square(e[shapeY]), s.tiltScale()
	cos, root := 1/scale-1, math.Sqrt(roundness)
	s.bulge, s.tide = oblateness/square(s.axis()*roundness), tidalPull/(n*n)
	of := func(factor, byCos float64) rate {
		value := factor * n * s.bulge
		byShape, byTilt := 4*value/roundness, -byCos*n*s.bulge/square(scale)
		return rate{value, vec.V6{7 * value / (3 * n), byShape * e[shapeX], byShape * e[shapeY], byTilt * e[tiltX], byTilt * e[tiltY]}}
	}
	perigee, perigeeByCos := 0.75*(5*cos*cos-1)-1.5*cos, 7.5*cos-1.5
	s.node, s.perigee = of(-1.5*cos, -1.5), of(perigee, perigeeByCos)
	s.advance = of(perigee+0.75*root*(3*cos*cos-1), perigeeByCos+4.5*root*cos)
	s.advance.value += n
	s.advance.by[motion]++
}

// allowForTheory widens the covariance by the swings that meanElements leaves in, and by the terms of second order
// in a short tracklet's errors, which bend what is a thin sheet in space.
func (s *sketch) allowForTheory() {
	// The rest of the field moves a low orbit by 100 m in its semi-major axis, and by up to a kilometre otherwise.
	const fieldPeriod, fieldPlace = 2e-5, 1e-4
	c := &s.covariance
	curved := 2 * (c[shapeX][shapeX] + c[shapeY][shapeY] + (c[tiltX][tiltX]+c[tiltY][tiltY])/square(s.tiltScale()))
	left := fieldPlace + 2*s.bulge*math.Hypot(s.mean[shapeX], s.mean[shapeY]) + 2*s.tide + curved
	s.blur(fieldPeriod+3*s.tide+curved, left, left, 1.5*left)
}

// motionRates gives the secular rate of the mean motion for a unit of each parameter, in rad/s².
func (m *Model) motionRates(state orbit.State) (rates parameter.Values) {
	// A short tracklet can put the perigee far too low by chance.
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
