package calibrate

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"orbpipe/ops/internal/astro/estimate"
)

const stationSize = estimate.StationSize

// Evidence is what some arcs say of their stations' biases: normal equations in the corrections to the biases that the
// tracklets were reduced with. Its size depends on how many stations took part, and not on the tracklets. Arcs can be
// added as they come, and evidence from independent data is solved together. The zero value is ready.
type Evidence struct {
	stations []int       // the caller's numbers, in the order of the columns
	normal   [][]float64 // the lower triangle
	right    []float64
}

// Add takes an arc, with all of its observations in time order and their stations' numbers. Weight is 1 unless its errors
// are shared with other arcs. An arc that is anchored began with an orbit from elsewhere. Any other stays the same when
// all of its clocks move together.
func (e *Evidence) Add(arc *estimate.Arc, members []*estimate.Biased, stations []int, anchored bool, weight float64) error {
	sites := make([]int, len(stations))
	for i, station := range stations {
		sites[i] = e.site(station)
	}
	first := stationSize*sites[0] + estimate.Clock
	return arc.Innovations(members, sites, func(residual float64, partials []float64) {
		if !anchored {
			// The transition matrices are too coarse to give this zero, and a thousand arcs would add up what they leave.
			var common float64
			for j := estimate.Clock; j < len(partials); j += stationSize {
				common += partials[j]
			}
			partials[first] -= common
		}
		for j, partial := range partials {
			if partial != 0 {
				floats.AddScaled(e.normal[j], weight*partial, partials[:j+1])
				e.right[j] += weight * partial * residual
			}
		}
	})
}

// site gives a station's place among the columns, and makes room for a new one.
func (e *Evidence) site(station int) int {
	if i := slices.Index(e.stations, station); i >= 0 {
		return i
	}
	e.stations = append(e.stations, station)
	for range stationSize {
		e.right = append(e.right, 0)
		e.normal = append(e.normal, make([]float64, len(e.right)))
	}
	return len(e.stations) - 1
}

// column gives the place of one of its columns among those of all stations.
func (e *Evidence) column(j int) int { return stationSize*e.stations[j/stationSize] + j%stationSize }

// Prior is what is assumed of one correction. A Sigma of zero holds it at zero.
type Prior struct{ Mean, Sigma float64 }

var errSingular = errors.New("the equations of the biases cannot be solved")

// Solve gives the corrections and their sigmas. The pieces of evidence are grouped by object, and there is a prior for
// each bias of each station in turn.
//
// A sigma is the formal one or, if that is larger, what the scatter among the pieces or among the objects shows (the
// cluster-robust estimate of Liang and Zeger, 1986). So it also covers errors that the noise model lacks.
func Solve(objects [][]*Evidence, priors []Prior) (corrections, sigmas []float64, err error) {
	// The unknowns are in sigmas of their priors.
	size := len(priors)
	normal, right := mat.NewSymDense(size, nil), mat.NewVecDense(size, nil)
	for i, prior := range priors {
		if normal.SetSym(i, i, 1); prior.Sigma > 0 {
			right.SetVec(i, prior.Mean/prior.Sigma)
		}
	}
	for _, e := range slices.Concat(objects...) {
		for j, row := range e.normal {
			p := e.column(j)
			right.SetVec(p, right.AtVec(p)+priors[p].Sigma*e.right[j])
			for k, value := range row {
				q := e.column(k)
				normal.SetSym(p, q, normal.At(p, q)+priors[p].Sigma*priors[q].Sigma*value)
			}
		}
	}
	var factor mat.Cholesky
	var covariance mat.SymDense
	if !factor.Factorize(normal) {
		return nil, nil, errSingular
	}
	// Sigmas that differ by many powers of ten draw a warning on the condition, but do Cholesky's method no harm.
	if err := factor.InverseTo(&covariance); err != nil && !errors.As(err, new(mat.Condition)) {
		return nil, nil, err
	}
	var solution mat.VecDense
	solution.MulVec(&covariance, right)
	corrections, sigmas = make([]float64, size), make([]float64, size)
	for i, prior := range priors {
		corrections[i] = prior.Sigma * solution.AtVec(i)
	}
	variances := scatterOf(objects, priors, &covariance, corrections)
	for i, prior := range priors {
		sigmas[i] = prior.Sigma * math.Sqrt(max(covariance.At(i, i), variances[i]))
	}
	return corrections, sigmas, nil
}

// scatterOf gives the cluster-robust variances of the unknowns: the sum of the squares of how far each cluster pulls.
func scatterOf(objects [][]*Evidence, priors []Prior, covariance *mat.SymDense, corrections []float64) []float64 {
	size := len(priors)
	byPiece, byObject, together := make([]float64, size), make([]float64, size), make([]float64, size)
	for _, pieces := range objects {
		clear(together)
		for _, e := range pieces {
			score := e.score(corrections)
			for i := range size {
				var pull float64
				for j, value := range score {
					p := e.column(j)
					pull += covariance.At(i, p) * priors[p].Sigma * value
				}
				byPiece[i], together[i] = byPiece[i]+pull*pull, together[i]+pull
			}
		}
		for i, pull := range together {
			byObject[i] += pull * pull
		}
	}
	for i := range size {
		byPiece[i] = max(byPiece[i], byObject[i])
	}
	return byPiece
}

// score gives what is left of the right side after the corrections.
func (e *Evidence) score(corrections []float64) []float64 {
	score := slices.Clone(e.right)
	for j, row := range e.normal {
		for k, value := range row {
			if score[j] -= value * corrections[e.column(k)]; k < j {
				score[k] -= value * corrections[e.column(j)]
			}
		}
	}
	return score
}
