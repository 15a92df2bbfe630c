package sgp4

import (
	"errors"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/mat"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/pipe"
)

// Sample is a state that an element set should reproduce.
type Sample struct {
	Time pipe.Time
	State
}

// Fitted is an element set with the RMS and the largest of its position errors at the samples, in km.
type Fitted struct {
	Elements
	RMS, Worst float64
}

// The parameters of a fit are the six equinoctial elements, and then B*.
const bStarParameter, parameters = 6, 7

var errUnfit = errors.New("no element set fits the orbit")

// Fit fits an element set to the samples' positions by least squares. The first sample's time is the epoch. The rest
// run forwards or backwards from it, and cover a revolution or more. B* is zero unless withDrag is set.
//
// The elements are rounded to the digits of a TLE, and the errors are those of the rounded set.
func Fit(samples []Sample, withDrag bool) (Fitted, error) {
	const fewest = 8
	if len(samples) < fewest {
		return Fitted{}, fmt.Errorf("%w: it has only %d states", errUnfit, len(samples))
	}
	first := orbit.State{Epoch: samples[0].Time, Position: samples[0].Position, Velocity: samples[0].Velocity}
	osculating, err := first.Equinoctial(first.Retrograde())
	if err != nil {
		return Fitted{}, err
	}
	f := fit{epoch: first.Epoch, retrograde: osculating.Retrograde, free: bStarParameter}
	copy(f.guess[:], osculating.Elements[:])

	// The first guess is osculating, not mean, and so drifts far along the orbit within days. The fit therefore starts
	// with one revolution and lengthens the arc in stages.
	span := twoPi / osculating.Elements[orbit.MeanMotion]
	for count := fewest; len(f.samples) < len(samples); span *= 4 {
		for count < len(samples) && samples[count].Time.Sub(f.epoch).Abs().Seconds() < span {
			count++
		}
		if withDrag && (count == len(samples) || f.samples != nil) {
			f.free = parameters
		}
		f.samples = samples[:count]
		if err := f.converge(); err != nil {
			return Fitted{}, fmt.Errorf("%w: %w", errUnfit, err)
		}
	}
	f.tryOtherNodes()
	return f.result()
}

// tryOtherNodes restarts the fit of a near-equatorial deep-space orbit from several ascending nodes, and keeps the
// best. SDP4's drift of the plane depends on the node even at zero inclination, which creates local minima.
func (f *fit) tryOtherNodes() {
	const nearEquator, starts = 0.05 * degree, 6
	x, y := orbit.InclinationX, orbit.InclinationY
	if 2*math.Hypot(f.guess[x], f.guess[y]) > nearEquator || twoPi/60/f.guess[orbit.MeanMotion] < deepSpacePeriod {
		return
	}
	for i := range starts {
		other := *f
		sin, cos := math.Sincos(twoPi * float64(i) / starts)
		other.guess[x], other.guess[y] = cos*nearEquator/4, sin*nearEquator/4
		if other.converge() == nil && other.cost < f.cost {
			*f = other
		}
	}
}

// fit is a Levenberg-Marquardt fit with finite-difference derivatives.
type fit struct {
	epoch      pipe.Time
	retrograde bool
	samples    []Sample
	guess      [parameters]float64
	cost       float64 // the norm of the residuals at the guess, in km
	free       int     // how many of the parameters are fitted
}

// differenceSteps are the parameters' finite-difference steps. Each moves a low orbit by about a metre in a day.
var differenceSteps = [parameters]float64{1e-12, 1e-7, 1e-7, 1e-7, 1e-7, 1e-7, 1e-7}

// converge improves the guess until the cost stops falling.
func (f *fit) converge() error {
	const maxIterations, tolerance = 60, 1e-5
	current, err := f.residuals(f.guess)
	if err != nil {
		return err
	}
	damping := 1e-9
	for range maxIterations {
		jacobian, err := f.jacobian(current)
		if err != nil {
			return err
		}
		var normal mat.SymDense
		var gradient mat.VecDense
		normal.SymOuterK(1, jacobian)
		gradient.MulVec(jacobian, current)
		before := mat.Norm(current, 2)
		for ; damping < 1e3; damping *= 10 {
			trial := f.stepped(&normal, &gradient, damping)
			next, err := f.residuals(trial)
			if err == nil && mat.Norm(next, 2) < before {
				f.guess, current, damping = trial, next, damping/10
				break
			}
		}
		f.cost = mat.Norm(current, 2)
		if f.cost >= before*(1-tolerance) {
			break
		}
	}
	return nil
}

// jacobian gives the change of the residuals for one difference step of each parameter, a row each.
func (f *fit) jacobian(current *mat.VecDense) (*mat.Dense, error) {
	jacobian := mat.NewDense(f.free, current.Len(), nil)
	for i := range f.free {
		nudged := f.guess
		nudged[i] += differenceSteps[i]
		moved, err := f.residuals(nudged)
		if err != nil {
			return nil, err
		}
		moved.SubVec(moved, current)
		jacobian.SetRow(i, moved.RawVector().Data)
	}
	return jacobian, nil
}

// stepped gives the guess after a damped step, or unchanged where the equations are singular.
func (f *fit) stepped(normal *mat.SymDense, gradient *mat.VecDense, damping float64) [parameters]float64 {
	damped := mat.NewSymDense(f.free, nil)
	damped.CopySym(normal)
	for i := range f.free {
		damped.SetSym(i, i, normal.At(i, i)*(1+damping))
	}
	var factor mat.Cholesky
	var step mat.VecDense
	trial := f.guess
	if factor.Factorize(damped) && factor.SolveVecTo(&step, gradient) == nil {
		for i := range f.free {
			trial[i] -= step.AtVec(i) * differenceSteps[i]
		}
	}
	return trial
}

// residuals gives the position errors in km, then one term that holds B* near zero where drag is unobservable.
func (f *fit) residuals(guess [parameters]float64) (*mat.VecDense, error) {
	const bStarSigma = 1 // a B* of this size costs as much as an error of 1 km in one sample
	elements, err := f.elements(guess)
	if err != nil {
		return nil, err
	}
	misses, err := f.positionErrors(elements)
	return mat.NewVecDense(len(misses)+1, append(misses, guess[bStarParameter]/bStarSigma)), err
}

// positionErrors gives x, y and z of the element set's position less the sample's, in km, for each sample.
func (f *fit) positionErrors(elements Elements) ([]float64, error) {
	p, err := New(elements)
	if err != nil {
		return nil, err
	}
	misses := make([]float64, 0, 3*len(f.samples)+1)
	for _, sample := range f.samples {
		state, err := p.At(sample.Time)
		if err != nil {
			return nil, err
		}
		miss := state.Position.Sub(sample.Position)
		misses = append(misses, miss.X, miss.Y, miss.Z)
	}
	return misses, nil
}

func (f *fit) elements(guess [parameters]float64) (Elements, error) {
	state, err := orbit.Equinoctial{Elements: [6]float64(guess[:6]), Retrograde: f.retrograde}.State(f.epoch)
	if err != nil {
		return Elements{}, err
	}
	k := state.Keplerian()
	sin, cos := math.Sincos(k.TrueAnomaly)
	eccentric := math.Atan2(math.Sqrt(1-k.Eccentricity*k.Eccentricity)*sin, k.Eccentricity+cos)
	return Elements{
		Epoch:        f.epoch,
		MeanMotion:   guess[orbit.MeanMotion] * 60 * minutesPerDay / twoPi,
		Eccentricity: k.Eccentricity,
		Inclination:  k.Inclination / degree,
		RAAN:         k.RAAN / degree,
		ArgPerigee:   k.ArgPerigee / degree,
		MeanAnomaly:  wrap(eccentric-k.Eccentricity*math.Sin(eccentric)+twoPi) / degree,
		BStar:        guess[bStarParameter],
	}, nil
}

func (f *fit) result() (Fitted, error) {
	elements, err := f.elements(f.guess)
	if err != nil {
		return Fitted{}, err
	}
	fitted := Fitted{Elements: elements.rounded()}
	misses, err := f.positionErrors(fitted.Elements)
	if err != nil {
		return Fitted{}, fmt.Errorf("%w: %w", errUnfit, err)
	}
	for ; len(misses) > 0; misses = misses[3:] {
		square := misses[0]*misses[0] + misses[1]*misses[1] + misses[2]*misses[2]
		fitted.RMS, fitted.Worst = fitted.RMS+square, max(fitted.Worst, square)
	}
	fitted.RMS, fitted.Worst = math.Sqrt(fitted.RMS/float64(len(f.samples))), math.Sqrt(fitted.Worst)
	return fitted, nil
}

// rounded rounds to the digits of a TLE. The mean anomaly absorbs the rounding of the node and the perigee.
func (e Elements) rounded() Elements {
	round := func(value, scale float64) float64 { return math.Round(value*scale) / scale }
	angle := func(degrees float64) float64 { return math.Mod(math.Round(degrees*1e4)+360e4, 360e4) / 1e4 }
	perigeeError, nodeError := e.ArgPerigee-round(e.ArgPerigee, 1e4), e.RAAN-round(e.RAAN, 1e4)
	e.MeanAnomaly += perigeeError + nodeError*math.Cos(e.Inclination*degree)
	e.MeanMotion, e.Eccentricity = round(e.MeanMotion, 1e8), round(e.Eccentricity, 1e7)
	e.Inclination = round(e.Inclination, 1e4)
	e.RAAN, e.ArgPerigee, e.MeanAnomaly = angle(e.RAAN), angle(e.ArgPerigee), angle(e.MeanAnomaly)
	if e.BStar != 0 { // five significant digits
		e.BStar = round(e.BStar, math.Pow10(4-max(int(math.Floor(math.Log10(math.Abs(e.BStar)))), -10)))
	}
	return e
}

// NearestEpoch gives the instant nearest to t that a TLE can hold, which is a whole hundred-millionth of a day.
func NearestEpoch(t pipe.Time) pipe.Time {
	return pipe.FromUTC(t.UTC().Round(864 * time.Microsecond))
}

// MeanMotionDot gives half the rate of the mean motion under drag, in revolutions a day squared, as a TLE holds it.
// SGP4 itself does not read that field.
func (p *Propagator) MeanMotionDot() float64 {
	return p.drag.anomalyDrift[0] * minutesPerDay * minutesPerDay / twoPi
}
