package orbit

import (
	"errors"
	"math"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The indices of the equinoctial elements in Equinoctial.Elements and in the Jacobians.
const (
	MeanMotion    = iota // rad/s
	EccentricityX        // e·cos(ω+Ω)
	EccentricityY        // e·sin(ω+Ω)
	InclinationX         // tan(i/2)·cos Ω
	InclinationY         // tan(i/2)·sin Ω
	MeanLongitude        // M+ω+Ω, radians
)

// Equinoctial holds the osculating elements of a bound orbit (Broucke and Cefola, Celestial Mechanics 5, 1972).
// They are regular for circular and equatorial orbits, and two-body motion is linear in them, so an uncertainty
// that has stretched along the curve of the orbit is still Gaussian in these elements.
type Equinoctial struct {
	Elements vec.V6
	// Retrograde says that the elements describe the orbit rotated by 180° about the x axis. That moves their
	// singularity from an inclination of 180° to 0°. Only elements with the same setting can be compared.
	Retrograde bool
}

// Turned gives the orbit rotated about the z axis by an angle in radians.
func (e Equinoctial) Turned(angle float64) Equinoctial {
	if e.Retrograde {
		angle = -angle
	}
	sin, cos := math.Sincos(angle)
	for _, pair := range [...][2]int{{EccentricityX, EccentricityY}, {InclinationX, InclinationY}} {
		x, y := e.Elements[pair[0]], e.Elements[pair[1]]
		e.Elements[pair[0]], e.Elements[pair[1]] = cos*x-sin*y, sin*x+cos*y
	}
	e.Elements[MeanLongitude] += angle
	return e
}

// ErrUnbound says that a state or a set of elements does not describe an ellipse.
var ErrUnbound = errors.New("the orbit is not an ellipse")

// Retrograde tells whether the inclination is above 90°, and so which equinoctial elements suit the state best.
func (s State) Retrograde() bool { return s.Position.Cross(s.Velocity).Z < 0 }

// flip rotates v by 180° about the x axis if retrograde is set. It is its own inverse.
func flip(v vec.V3, retrograde bool) vec.V3 {
	if retrograde {
		return vec.V3{X: v.X, Y: -v.Y, Z: -v.Z}
	}
	return v
}

// Equinoctial gives the state's elements, with the mean longitude from −π to π.
func (s State) Equinoctial(retrograde bool) (Equinoctial, error) {
	s.Position, s.Velocity = flip(s.Position, retrograde), flip(s.Velocity, retrograde)
	normal := s.Position.Cross(s.Velocity).Unit()
	q, p := -normal.Y/(1+normal.Z), normal.X/(1+normal.Z)
	f, g := equinoctialAxes(q, p)
	eccentricity, inverseAxis := s.eccentricityVector(), s.inverseAxis()
	k, h := eccentricity.Dot(f), eccentricity.Dot(g)
	if !(inverseAxis > 0 && h*h+k*k < 1) {
		return Equinoctial{}, ErrUnbound
	}
	root := math.Sqrt(1 - h*h - k*k)
	beta, x, y := 1/(1+root), s.Position.Dot(f)*inverseAxis/root, s.Position.Dot(g)*inverseAxis/root
	sin, cos := h+(1-h*h*beta)*y-h*k*beta*x, k+(1-k*k*beta)*x-h*k*beta*y
	longitude := math.Remainder(math.Atan2(sin, cos)+h*cos-k*sin, 2*math.Pi)
	return Equinoctial{vec.V6{inverseAxis * math.Sqrt(Mu*inverseAxis), k, h, q, p, longitude}, retrograde}, nil
}

// equinoctialAxes gives the unit vectors f and g of the equinoctial frame. Both lie in the orbit's plane, and
// longitudes are measured from f.
func equinoctialAxes(q, p float64) (f, g vec.V3) {
	scale := 1 / (1 + p*p + q*q)
	f = vec.V3{X: 1 - p*p + q*q, Y: 2 * p * q, Z: -2 * p}
	g = vec.V3{X: 2 * p * q, Y: 1 + p*p - q*q, Z: 2 * q}
	return f.Scale(scale), g.Scale(scale)
}

// State gives the state that the elements describe.
func (e Equinoctial) State(epoch pipe.Time) (State, error) {
	position, velocity, err := e.cartesian()
	return State{epoch, flip(position, e.Retrograde), flip(velocity, e.Retrograde)}, err
}

// cartesian gives the position and velocity without regard to Retrograde.
func (e Equinoctial) cartesian() (position, velocity vec.V3, err error) {
	n, k, h := e.Elements[MeanMotion], e.Elements[EccentricityX], e.Elements[EccentricityY]
	if !(n > 0 && h*h+k*k < 1) {
		return position, velocity, ErrUnbound
	}
	axis, beta := math.Cbrt(Mu/(n*n)), 1/(1+math.Sqrt(1-h*h-k*k))
	sin, cos := math.Sincos(eccentricLongitude(e.Elements[MeanLongitude], k, h))
	f, g := equinoctialAxes(e.Elements[InclinationX], e.Elements[InclinationY])
	byCos, bySin := f.Scale(1-h*h*beta).AddScaled(h*k*beta, g), g.Scale(1-k*k*beta).AddScaled(h*k*beta, f)
	position = byCos.Scale(cos).AddScaled(sin, bySin).AddScaled(-k, f).AddScaled(-h, g).Scale(axis)
	velocity = bySin.Scale(cos).AddScaled(-sin, byCos).Scale(n * axis / (1 - k*cos - h*sin))
	return position, velocity, nil
}

// eccentricLongitude solves Kepler's equation by Newton's method from Danby's starting value.
func eccentricLongitude(mean, k, h float64) float64 {
	mean = math.Remainder(mean, 2*math.Pi)
	sin, cos := math.Sincos(mean)
	longitude := mean + math.Copysign(0.85*math.Hypot(h, k), k*sin-h*cos)
	for range 50 {
		sin, cos = math.Sincos(longitude)
		change := (mean - longitude - h*cos + k*sin) / (1 - k*cos - h*sin)
		longitude += change
		if math.Abs(change) < 1e-10 {
			break
		}
	}
	return longitude
}

// Jacobians gives the derivatives of the state by the elements (a row for each of x to vz), and their inverse,
// those of the elements by the state. They follow Danielson et al., Semianalytic Satellite Theory, section 2.1.
func (e Equinoctial) Jacobians() (stateByElements, elementsByState vec.M6, err error) {
	position, velocity, err := e.cartesian()
	if err != nil {
		return stateByElements, elementsByState, err
	}
	positions, velocities := e.partials(position, velocity)
	for j := range positions {
		positions[j], velocities[j] = flip(positions[j], e.Retrograde), flip(velocities[j], e.Retrograde)
		for i, value := range vec.Join(positions[j], velocities[j]) {
			stateByElements[i][j] = value
		}
	}
	brackets := e.poissonBrackets()
	for i := range brackets {
		var r, v vec.V3
		for j := range brackets {
			bracket := brackets[i][j] - brackets[j][i]
			r, v = r.AddScaled(bracket, velocities[j]), v.AddScaled(-bracket, positions[j])
		}
		elementsByState[i] = vec.Join(r, v)
	}
	return stateByElements, elementsByState, nil
}

// partials gives the derivatives, by each element, of the position r and velocity v that cartesian gives.
func (e Equinoctial) partials(r, v vec.V3) (positions, velocities [6]vec.V3) {
	n, k, h := e.Elements[MeanMotion], e.Elements[EccentricityX], e.Elements[EccentricityY]
	q, p := e.Elements[InclinationX], e.Elements[InclinationY]
	axis, root := math.Cbrt(Mu/(n*n)), math.Sqrt(1-h*h-k*k)
	gravity := r.Scale(-Mu / (r.Dot(r) * r.Norm()))
	positions[MeanMotion], velocities[MeanMotion] = r.Scale(-2/(3*n)), v.Scale(1/(3*n))
	positions[MeanLongitude], velocities[MeanLongitude] = v.Scale(1/n), gravity.Scale(1/n)

	f, g := equinoctialAxes(q, p)
	normal := f.Cross(g)
	behind, behindRate := r.Cross(normal).Scale(1/(n*axis*root)), v.Cross(normal).Scale(1/(n*axis*root))
	byEccentricity := func(element int, along vec.V3, lead float64) {
		lead /= n * (1 + root)
		positions[element] = v.Scale(lead).AddScaled(v.Dot(along), behind).AddScaled(-axis, along)
		velocities[element] = gravity.Scale(lead).AddScaled(gravity.Dot(along), behind).
			AddScaled(v.Dot(along), behindRate)
	}
	byEccentricity(EccentricityX, f, h)
	byEccentricity(EccentricityY, g, -k)

	for i, rotation := range [...]vec.V3{{X: 1, Z: -p}, {Y: 1, Z: q}} {
		rotation = rotation.Scale(2 / (1 + p*p + q*q))
		positions[InclinationX+i], velocities[InclinationX+i] = rotation.Cross(r), rotation.Cross(v)
	}
	return positions, velocities
}

// poissonBrackets gives the upper triangle of the elements' antisymmetric matrix of Poisson brackets.
func (e Equinoctial) poissonBrackets() vec.M6 {
	n, k, h := e.Elements[MeanMotion], e.Elements[EccentricityX], e.Elements[EccentricityY]
	q, p := e.Elements[InclinationX], e.Elements[InclinationY]
	axis, root := math.Cbrt(Mu/(n*n)), math.Sqrt(1-h*h-k*k)
	shape, tilt := root/(n*axis*axis), (1+p*p+q*q)/(2*n*axis*axis*root)
	return vec.M6{
		MeanMotion: {MeanLongitude: 3 / (axis * axis)},
		EccentricityX: {EccentricityY: shape, InclinationX: h * q * tilt, InclinationY: h * p * tilt,
			MeanLongitude: k * shape / (1 + root)},
		EccentricityY: {InclinationX: -k * q * tilt, InclinationY: -k * p * tilt, MeanLongitude: h * shape / (1 + root)},
		InclinationX:  {InclinationY: (1 + p*p + q*q) * tilt / 2, MeanLongitude: q * tilt},
		InclinationY:  {MeanLongitude: p * tilt},
	}
}
