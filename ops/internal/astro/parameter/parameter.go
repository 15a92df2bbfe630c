// Package parameter declares the unknowns that are estimated beside an orbit's six elements.
package parameter

import (
	"math"
	"slices"

	"orbpipe/pipe"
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
	Tail         Tail
	Process      Process
	// RelativeTo names the parameter of whose size the process noise is a share. If that is another one, so is Sigma.
	RelativeTo string
	// Off says that its force is left out, so that it is zero and certain.
	Off bool
}

// Tail describes the rare objects that lie far outside a parameter's Sigma. The zero value says that there are none.
type Tail struct {
	Sigma float64
	// Above is the perigee height, in km, from which every fit starts with that sigma. Below, it takes evidence.
	Above float64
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
	// Switched makes it an acceleration along the track, in km/s², that is zero until a manoeuvre steps it.
	Switched bool
	// Activity may be nil.
	Activity Activity
}

// Activity gives the factor on a process's noise at a time, such as that of a magnetic storm.
type Activity interface{ Activity(t pipe.Time) float64 }

// MeanActivity gives the activity of a span, or 1. It is the mean of fourth powers, as noise that is spread evenly
// must also cover a burst at either end.
func (p Process) MeanActivity(from, to pipe.Time) float64 {
	if p.Activity == nil {
		return 1
	}
	const step, most = 3, 64 // hours between samples, and their number
	count := pipe.Time(min(1+int(to.Sub(from).Abs().Hours()/step), most))
	var sum float64
	for i := range count {
		sum += math.Pow(p.Activity.Activity(from+(to-from)/(2*count)*(2*i+1)), 4)
	}
	return math.Pow(sum/float64(count), 0.25)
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

// Scale gives the index of the parameter that the i-th is relative to, or −1.
func (l List) Scale(i int) int {
	if l[i].RelativeTo == "" {
		return -1
	}
	return l.Index(l[i].RelativeTo)
}

// Size gives what the i-th parameter's noise is a share of. A value that is not yet known counts as of the usual size.
func (l List) Size(i int, values, sigmas Values) float64 {
	of := l.Scale(i)
	if of < 0 {
		return 1
	}
	return math.Hypot(values[of], min(sigmas[of], l[of].Prior))
}

// GuessSigma gives the i-th parameter's sigma where its value is only a guess. It needs the sigmas of those before it.
func (l List) GuessSigma(i int, values, sigmas Values) float64 {
	if of := l.Scale(i); of >= 0 && of != i {
		return l[i].Sigma * l.Size(i, values, sigmas)
	}
	// A guess that is larger than the prior allows is no better than its own size.
	return max(l[i].Sigma, math.Abs(values[i]))
}

// Values holds a number for each parameter of a List, and zeros after those.
type Values [Max]float64
