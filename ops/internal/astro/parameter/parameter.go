// Package parameter declares the unknowns that are estimated beside an orbit's six elements.
package parameter

import (
	"math"
	"slices"
)

// Max is how many parameters one state can hold. States are fixed arrays, for speed; nothing stored depends on Max.
const Max = 4

// Owner says what a parameter belongs to.
type Owner string

// The owners. Each object is estimated by itself, so a state holds only parameters that the object owns.
const (
	Object  Owner = "object"
	Station Owner = "station"
	All     Owner = "all"
)

// Parameter is the declaration of one unknown.
type Parameter struct {
	// Name is also its column in orbit rows.
	Name, Unit string
	Owner      Owner
	// Prior and Sigma are the mean and the standard deviation before any measurement. Sigma is above zero.
	Prior, Sigma float64
	Process      Process
}

// Process says how a parameter wanders. The zero value is a constant.
type Process struct {
	// TimeConstant, in s, makes it a first-order Gauss-Markov process, which relaxes to the prior.
	// Zero means that it never does: with Drift it is then a random walk.
	TimeConstant float64
	// Drift is the root of the spectral density of the white noise in its rate, in its unit per s^0.5.
	// A Gauss-Markov process with a steady sigma σ has a Drift of σ·√(2/TimeConstant).
	Drift float64
	// Jitter is the same for white noise on the value itself, in its unit times s^0.5.
	Jitter float64
	// Relative makes Drift and Jitter shares of the value.
	Relative bool
}

// Memory gives the share of an offset from the prior that is left some seconds later or earlier.
func (p Process) Memory(seconds float64) float64 {
	if p.TimeConstant == 0 {
		return 1
	}
	return math.Exp(-math.Abs(seconds) / p.TimeConstant)
}

// Integrals gives the first and second integrals of Memory from zero, in s and s². The first has the sign of seconds.
func (p Process) Integrals(seconds float64) (first, second float64) {
	tau, span := p.TimeConstant, math.Abs(seconds)
	if tau == 0 {
		return seconds, seconds * seconds / 2
	}
	first = -tau * math.Expm1(-span/tau)
	return math.Copysign(first, seconds), tau * (span - first)
}

// List is the parameters of a state, in order.
type List []Parameter

// Index gives the place of the parameter with that name, or −1.
func (l List) Index(name string) int {
	return slices.IndexFunc(l, func(p Parameter) bool { return p.Name == name })
}

// Names gives the parameters' names, in order.
func (l List) Names() (names []string) {
	for _, p := range l {
		names = append(names, p.Name)
	}
	return names
}

// Expected gives the parameters some seconds from when they had the given values, and their derivatives by those.
func (l List) Expected(values Values, seconds float64) (expected, memory Values) {
	for i := range l {
		if memory[i] = l[i].Process.Memory(seconds); memory[i] != 1 {
			values[i] = l[i].Prior + memory[i]*(values[i]-l[i].Prior)
		}
	}
	return values, memory
}

// Values holds a number for each parameter of a List, and zeros after those.
type Values [Max]float64
