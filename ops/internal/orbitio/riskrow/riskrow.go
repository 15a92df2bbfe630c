// Package riskrow gives a close approach its probability of collision, and says how far that can be trusted.
package riskrow

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/astro/collision"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/approachrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Method is how the probability is found. Its text is a CDM's COLLISION_PROBABILITY_METHOD.
type Method string

// The methods.
const (
	Hall       Method = "HALL-2021"
	Foster     Method = "FOSTER-1992"
	MonteCarlo Method = "MONTE-CARLO"
)

// Options choose the method. Only MonteCarlo has samples and a seed.
type Options struct {
	Method  Method
	Samples int
	Seed    uint64
	// Stopped tells a long trial to give up.
	Stopped func() bool
}

// Risk is what is known of a collision. A number that is not known is NaN.
type Risk struct {
	// Probability is the method's, and lies between Low and High with 95% confidence if it comes from a trial.
	Probability, Low, High float64
	// Short is the short-encounter integral, and Greatest the most that any covariance could make of that.
	Short, Greatest float64
	Radius          float64 // km
	Method          Method
	// Diluted says that the probability is small only because the orbits are poorly known.
	Diluted bool
	// Status is Failed where there is no probability.
	Status  orbitrow.Status
	Reasons []string
}

// The reasons, besides the doubts of package collision.
const (
	noRadius = "there is no hard-body radius"
	diluted  = "the probability is small only because the orbits are poorly known"
	fewHits  = "too few samples hit"
	notShort = "the encounter is too slow or its covariance too long for the 2-D integral"
)

// The reasons that concern one object: the first, or the other.
var (
	noCovariance = [2]string{"the object has no covariance", "the other object has no covariance"}
	mended       = [2]string{
		"the object's covariance was not positive definite, and is mended",
		"the other object's covariance was not positive definite, and is mended",
	}
	indefinite = [2]string{
		"the object's covariance is far from positive definite",
		"the other object's covariance is far from positive definite",
	}
)

// ownReasons are those that an earlier assessment may have left in a row.
var ownReasons = slices.Concat(noCovariance[:], mended[:], indefinite[:], []string{
	noRadius, diluted, fewHits, notShort, collision.ErrUnbound.Error(), collision.ErrVast.Error(),
	collision.ErrEndless.Error(), collision.ErrRepeated.Error(), collision.ErrUnresolved.Error(),
})

const reasonSeparator = "; "

// CheckRadius refuses a radius that is most likely in metres.
func CheckRadius(km float64) error {
	if !(km >= 1e-6 && km < 1) {
		return errors.New("a hard-body radius is in km, as 0.01 for 10 m, and must be from a millimetre to under 1 km")
	}
	return nil
}

// Encounter gives an approach's objects, and the radius or, if that is NaN, the sum of theirs. It also gives a Risk that
// has only its status and reasons. Unless that has Failed, the encounter is whole.
func Encounter(a *approachrow.Approach, radius float64) (e collision.Encounter, r Risk) {
	if math.IsNaN(radius) && min(a.Object.Size, a.Other.Size) > 0 {
		radius = max(math.Round((a.Object.Size+a.Other.Size)/2*1e3), 1) / 1e6 // to a millimetre
	}
	unknown := math.NaN()
	r = Risk{Probability: unknown, Low: unknown, High: unknown, Short: unknown, Greatest: unknown, Radius: radius}
	r.inherit(a)
	if e.Radius = radius; math.IsNaN(radius) {
		r.flag(orbitrow.Failed, noRadius)
	}
	for i, o := range [...]*approachrow.Object{&a.Object, &a.Other} {
		e.Objects[i].State = o.State
		if o.Covariance == nil || *o.Covariance == (vec.M6{}) {
			r.flag(orbitrow.Failed, noCovariance[i])
			continue
		}
		switch root, wasMended, err := collision.Factor(o.Covariance); {
		case err != nil:
			r.flag(orbitrow.Failed, indefinite[i])
		case wasMended:
			r.flag(orbitrow.Poor, mended[i])
			fallthrough
		default:
			e.Objects[i].Error = root
		}
	}
	return e, r
}

// inherit keeps what the row says of its orbits, and forgets what it says of an earlier probability.
func (r *Risk) inherit(a *approachrow.Approach) {
	r.Status = a.Status
	if a.Reason == "" {
		return
	}
	all := strings.Split(a.Reason, reasonSeparator)
	r.Reasons = slices.DeleteFunc(all, func(reason string) bool { return slices.Contains(ownReasons, reason) })
	switch {
	case len(r.Reasons) == 0:
		r.Status = orbitrow.OK
	case len(r.Reasons) < len(all) && r.Status == orbitrow.Failed:
		r.Status = orbitrow.Poor
	}
}

func (r *Risk) flag(status orbitrow.Status, reason string) {
	if r.Status != orbitrow.Failed && status != orbitrow.OK {
		r.Status = status
	}
	r.Reasons = append(r.Reasons, reason)
}

// Assess gives an approach's risk. The radius is in km; if it is NaN, the objects' sizes give one.
func Assess(a *approachrow.Approach, radius float64, options Options) Risk {
	e, r := Encounter(a, radius)
	plane := e.Plane()
	if !math.IsNaN(e.Radius) {
		r.Greatest = collision.Greatest(plane.Miss(), e.Radius)
	}
	if r.Status == orbitrow.Failed {
		return r
	}
	r.Short, r.Method = plane.Probability(e.Radius), cmp.Or(options.Method, Hall)
	doubt := r.apply(&e, plane, options)
	if errors.Is(doubt, collision.ErrUnbound) {
		r.Probability, r.Method = r.Short, Foster
	}
	if doubt != nil {
		r.flag(orbitrow.Poor, doubt.Error())
	}
	if small := max(r.Probability, r.Short); small < tuning.ActionProbability {
		r.Diluted = plane.Undiluted(e.Radius) >= max(tuning.WatchProbability, tuning.DilutionFactor*small)
	}
	if r.Diluted {
		r.flag(orbitrow.OK, diluted)
	}
	return r
}

// apply sets the probability by the chosen method.
func (r *Risk) apply(e *collision.Encounter, plane collision.Plane, options Options) (doubt error) {
	const enoughHits = 10
	switch r.Method {
	case Foster:
		if r.Probability = r.Short; !e.Short(plane) {
			r.flag(orbitrow.Poor, notShort)
		}
	case MonteCarlo:
		var tally collision.Tally
		if tally, doubt = e.Sample(options.Samples, options.Seed, options.Stopped); tally.Samples == 0 {
			break
		}
		r.Probability = tally.Probability()
		if r.Low, r.High = tally.Interval(); tally.Hits < enoughHits {
			r.flag(orbitrow.Poor, fewHits)
		}
	default:
		r.Probability, doubt = e.Hall()
	}
	return doubt
}

// Compare orders risks by their probability, and those that have none, which come lower, by the greatest.
func (r *Risk) Compare(other *Risk) int {
	return cmp.Or(cmp.Compare(r.Probability, other.Probability), cmp.Compare(r.Greatest, other.Greatest))
}

// Reason joins the reasons.
func (r *Risk) Reason() string { return strings.Join(r.Reasons, reasonSeparator) }

// Columns gives the names of the cells that Append adds.
func Columns() []string {
	return []string{
		"probability", "probability_low", "probability_high", "probability_2d", "max_probability", "diluted", "radius",
		"method", "status", "reason",
	}
}

// Append adds a risk to the tuple being built.
func (r *Risk) Append(batch *pipe.Batch) {
	for _, p := range [...]float64{r.Probability, r.Low, r.High, r.Short, r.Greatest} {
		batch.EndCell(AppendProbability(batch.BeginCell(), p))
	}
	if math.IsNaN(r.Probability) {
		batch.Append(nil)
	} else {
		batch.AppendString(strconv.FormatBool(r.Diluted))
	}
	batch.AppendNumber(r.Radius)
	batch.AppendStrings(string(r.Method), string(r.Status), r.Reason())
}

// AppendProbability writes five digits with an exponent, and nothing for NaN.
func AppendProbability(text []byte, p float64) []byte {
	switch {
	case math.IsNaN(p):
		return text
	case p < 1e-300: // it has lost its digits, and other programs may refuse it
		return append(text, '0')
	}
	return strconv.AppendFloat(text, p, 'e', 4, 64)
}
