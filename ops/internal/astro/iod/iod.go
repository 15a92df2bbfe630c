// Package iod is initial orbit determination: it finds an orbit from one tracklet, and says how far to trust it.
package iod

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
)

// Method is a way to find an orbit.
type Method string

// The methods.
const (
	MethodFit          Method = "fit"
	MethodGibbs        Method = "gibbs"
	MethodHerrickGibbs Method = "herrick-gibbs"
)

// Verdict says how far a result can be trusted.
type Verdict uint8

// The verdicts.
const (
	Failed Verdict = iota // there is no orbit
	Poor                  // there is one, but it fits badly, is impossible or is barely determined
	Good
)

// Result is what came of a tracklet.
type Result struct {
	Verdict   Verdict
	Reason    string // why it is not good
	UnitFault UnitFault

	// State is at the true time of the middle detection.
	State orbit.State
	// Covariance is that of the noise, and the verdict rests on it. Consider is that of the errors which this tracklet
	// shares with others: the station's biases and clock, and the Earth's attitude.
	Covariance, Consider vec.M6
	// Used tells for each detection whether it went into the orbit. Wild points and repeats do not.
	Used []bool
	// RMS is that of the used residuals over their sigmas.
	RMS float64

	impossible bool
}

// UsedCount gives how many detections went into the orbit.
func (r *Result) UsedCount() int {
	n := 0
	for _, used := range r.Used {
		if used {
			n++
		}
	}
	return n
}

func failure(format string, args ...any) Result { return Result{Reason: fmt.Sprintf(format, args...)} }

// Solver finds orbits. It is safe for concurrent use.
type Solver struct {
	short, long force.Model // for arcs up to longArc, and beyond
	fitters     sync.Pool
}

const (
	// shortDegree is that of the gravity field, which is the only force that shows in a short arc.
	shortDegree = 8
	// longArc is the span from which the rest of the model begins to show in a good radar's residuals.
	longArc = 5 * time.Minute
	// longestArc bounds the work, far beyond the span over which these forces suffice.
	longestArc = 30 * 24 * time.Hour
)

// NewSolver gives a solver that takes the model's parameters as known.
func NewSolver(model force.Model) *Solver {
	if model.Values == (parameter.Values{}) {
		model = model.WithoutParameters()
	}
	// A pass is short, so a fine tolerance costs little.
	model.Tolerance = min(model.Tolerance, propagator.DefaultTolerance)
	return &Solver{
		short: model.GravityAlone(shortDegree), long: model, fitters: sync.Pool{New: func() any { return new(fitter) }},
	}
}

// Solve gives the orbit of one station's detections, which must be in time order.
func (s *Solver) Solve(method Method, station *measure.Station, detections []measure.Detection) Result {
	if len(detections) == 0 {
		return failure("there are no detections")
	}
	span := detections[len(detections)-1].Time.Sub(detections[0].Time)
	if span > longestArc {
		return failure("the detections span more than %d days", longestArc/(24*time.Hour))
	}
	f := s.fitters.Get().(*fitter)
	defer s.fitters.Put(f)
	f.station, f.model, f.epoch = station, s.short, station.Reception(detections[len(detections)/2].Time)
	if span > longArc {
		f.model = s.long
	}
	result := f.fit(detections)
	result.UnitFault = f.angleFault(detections)
	if result.UnitFault != NoUnitFault && result.Verdict == Good {
		result.Verdict, result.Reason = Poor, "the unit of the angles is in doubt"
	} else if result.UnitFault == NoUnitFault && result.Verdict != Good {
		result.UnitFault = f.rangeFault(detections, &result)
	}
	if method != MethodFit && result.Verdict != Failed {
		result = f.textbook(method, detections, &result)
	}
	if result.Verdict != Failed {
		f.allowForClockAndEarth(result.State, &result.Consider)
	}
	return result
}

// Sample gives at most count of the detections, from all along them, with the same first, middle and last.
// Its cost does not depend on how many there are. Count must be odd.
func Sample(detections []measure.Detection, count int) []measure.Detection {
	n := len(detections)
	if n <= count {
		return slices.Clone(detections)
	}
	sample, half := make([]measure.Detection, count), count/2
	for i := 1; i < half; i++ {
		sample[i] = detections[1+scattered(i-1, half-1, n/2-1)]
		sample[half+i] = detections[n/2+1+scattered(i-1, half-1, n-n/2-2)]
	}
	sample[0], sample[half], sample[count-1] = detections[0], detections[n/2], detections[n-1]
	return sample
}

// scattered picks an index in the i-th of some equal parts of n, at an uneven place, so as not to alias a periodic fault.
func scattered(i, parts, n int) int {
	from, to := i*n/parts, (i+1)*n/parts
	_, fraction := math.Modf(float64(i) * math.Phi)
	return from + int(fraction*float64(to-from))
}
