package force

import (
	"fmt"
	"slices"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Model is the forces on an object. It is a small value: copy it to set another object's Values.
type Model struct {
	// Gravity and Earth are required.
	Gravity *Field
	Earth   *earth.Orientation
	// Tolerance is about the error, in km, that integration may add in a day. Zero means the propagator's default.
	Tolerance float64
	// Parameters are those that the forces declare. Copies share the list, so replace it to change a prior.
	Parameters parameter.List
	// Values are the object's parameters at Epoch, which the propagator sets.
	Values parameter.Values
	Epoch  pipe.Time

	known     []Force // the forces without parameters
	estimated []estimatedForce
	events    []Event
}

// estimatedForce is a force whose parameters are Parameters[first:end].
type estimatedForce struct {
	Force
	first, end int
}

// With gives the model with more forces. It panics on a declaration that a state cannot hold.
func (m Model) With(forces ...Force) Model {
	for _, f := range forces {
		first := len(m.Parameters)
		for _, p := range f.Parameters() {
			if len(m.Parameters) == parameter.Max || m.Parameters.Index(p.Name) >= 0 || p.Owner != parameter.Object {
				panic(fmt.Sprintf("force: a state with %v cannot hold %+v", m.Parameters.Names(), p))
			}
			m.Parameters = append(slices.Clip(m.Parameters), p)
		}
		if end := len(m.Parameters); end == first {
			m.known = append(slices.Clip(m.known), f)
		} else {
			m.estimated = append(slices.Clip(m.estimated), estimatedForce{f, first, end})
		}
	}
	return m.withEvents()
}

func (m Model) withEvents() Model {
	m.events = nil
	for _, f := range m.known {
		m.events = append(m.events, f.Events()...)
	}
	for _, f := range m.estimated {
		m.events = append(m.events, f.Events()...)
	}
	return m
}

// Without leaves out the force that has the i-th parameter. Its parameters keep their places, and are Off.
func (m Model) Without(i int) Model {
	at := slices.IndexFunc(m.estimated, func(f estimatedForce) bool { return f.first <= i && i < f.end })
	if at < 0 {
		return m
	}
	m.Parameters = slices.Clone(m.Parameters)
	for j := m.estimated[at].first; j < m.estimated[at].end; j++ {
		p := &m.Parameters[j]
		p.Off, p.Prior, p.RelativeTo, p.Process, m.Values[j] = true, 0, "", parameter.Process{}, 0
	}
	m.estimated = slices.Concat(m.estimated[:at], m.estimated[at+1:])
	return m.withEvents()
}

// WithoutParameters leaves out the forces that have parameters.
func (m Model) WithoutParameters() Model {
	m.estimated, m.Parameters, m.Values = nil, nil, parameter.Values{}
	return m.withEvents()
}

// GravityAlone leaves out all but the Earth's gravity up to a degree.
func (m Model) GravityAlone(degree int) Model {
	return Model{Gravity: m.Gravity.Truncated(degree), Earth: m.Earth, Tolerance: m.Tolerance}
}

// Perturbed tells whether the model has any force but the Earth's gravity.
func (m *Model) Perturbed() bool { return len(m.known)+len(m.estimated) > 0 }

// Events gives those of all the forces.
func (m *Model) Events() []Event { return m.events }

// Prepare readies an Instant for evaluating the forces at t.
func (m *Model) Prepare(at *Instant, t pipe.Time, sky *Sky) {
	rotation, spin := m.Earth.Attitude(t)
	at.Time, at.ToFixed, at.Spin = t, rotation.Transposed(), spin
	if m.Perturbed() {
		at.Sun, at.Moon = sky.At(t)
		at.values, at.memory = m.Parameters.Expected(m.Values, float64(t-m.Epoch)*1e-9)
	}
}

// Evaluate sets a to the sum of the forces on an object at a position (km) and velocity (km/s).
func (m *Model) Evaluate(at *Instant, position, velocity vec.V3, a *Acceleration) {
	*a = Acceleration{Total: m.harmonics(at, position, MaxDegree)}
	for _, f := range m.known {
		f.Accelerate(at, position, velocity, nil, a)
	}
	m.EvaluatePartials(at, position, velocity, a)
	// The central term comes last, so that the small ones lose no digits.
	a.Total = a.Total.Add(attraction(m.Gravity.mu, position.Scale(-1)))
}

// GravityUpTo gives the Earth's pull alone, in km/s², without the harmonics above a degree.
func (m *Model) GravityUpTo(degree float64, at *Instant, position vec.V3) vec.V3 {
	return m.harmonics(at, position, degree).Add(attraction(m.Gravity.mu, position.Scale(-1)))
}

func (m *Model) harmonics(at *Instant, position vec.V3, highest float64) vec.V3 {
	degree := min(m.DegreeAt(position.Norm()), highest)
	return at.ToFixed.ApplyTransposed(m.Gravity.harmonics(at.Time, at.ToFixed.Apply(position), degree))
}

// EvaluatePartials is Evaluate for a caller that needs only a.ByParameter. It adds the forces that have parameters.
func (m *Model) EvaluatePartials(at *Instant, position, velocity vec.V3, a *Acceleration) {
	for _, f := range m.estimated {
		a.partials = f.first
		f.Accelerate(at, position, velocity, at.values[f.first:f.end], a)
		for i := f.first; i < f.end; i++ {
			a.ByParameter[i] = a.ByParameter[i].Scale(at.memory[i])
		}
	}
}

// Gradient gives the whole derivative of an Acceleration by position, in 1/s².
// It leaves out the harmonics beyond J2, a few parts in 100,000 in low orbit.
func (m *Model) Gradient(at *Instant, position vec.V3, a *Acceleration) vec.M3 {
	oblate := m.Gravity.Oblate(at.Pole())
	g := oblate.gradient(position)
	return vec.M3{X: g.X.Add(a.ByPosition.X), Y: g.Y.Add(a.ByPosition.Y), Z: g.Z.Add(a.ByPosition.Z)}
}
