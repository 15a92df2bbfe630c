package iod

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
)

// stretches is into how many equal parts a pass is cut, to look for correlated errors.
const stretches = 10

// statistics sums up one kind's used residuals.
type statistics struct {
	count, degreesOfFreedom float64
	squares                 float64
	neighbours              float64            // the sum of each residual times the one before
	sums                    [stretches]float64 // of the residuals in each equal stretch of the pass
}

func (s *system) statistics() (stats [measure.MaxKinds]statistics) {
	var last measure.Values
	for i, r := range s.usedRows {
		t := &stats[r.kind]
		t.count++
		t.sums[i*stretches/len(s.points)] += r.postfit
		t.squares += r.postfit * r.postfit
		t.neighbours += r.postfit * last[r.kind]
		last[r.kind] = r.postfit
	}
	for kind := range s.station.Kinds() {
		// A kind loses the degrees of freedom that it determines: the trace of covariance × its normal matrix.
		stats[kind].degreesOfFreedom = stats[kind].count
		for i := range s.covariance {
			stats[kind].degreesOfFreedom -= s.covariance[i].Dot(&s.normals[kind][i])
		}
	}
	return stats
}

// excess gives the variance of the residuals in sigmas², or 1 where chance explains it.
func (t *statistics) excess() float64 {
	degreesOfFreedom := max(t.degreesOfFreedom, 1)
	if t.squares < degreesOfFreedom+3*math.Sqrt(2*degreesOfFreedom)+2 {
		return 1
	}
	return t.squares / degreesOfFreedom
}

// effectiveVariance gives the variance, in sigmas², of white noise that would disturb the orbit as much as these residuals.
// Correlated errors, such as a tracking antenna's, average out more slowly. They show as serial correlation, or in the
// means of whole stretches.
func (t *statistics) effectiveVariance() float64 {
	// absorbed is the part of a correlated error that the fit absorbs, for each part that it leaves in the residuals.
	const absorbed = 2
	variance := t.excess()
	var sums float64
	for _, sum := range t.sums {
		sums += sum * sum
	}
	if sums*stretches > tuning.StretchGate*stretches*variance*t.count {
		variance = (1 + absorbed) * sums / t.count
	}
	if correlation := t.neighbours / t.squares; correlation*math.Sqrt(t.count) > tuning.SerialCorrelationGate {
		variance = max(variance, min((1+correlation)/(1-correlation), t.count)*t.squares/max(t.degreesOfFreedom, 1))
	}
	return variance
}
