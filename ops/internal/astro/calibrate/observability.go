package calibrate

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// These take a bias's place among those of all stations.

func (p *progress) bias(i int) *Bias { return &p.results[i/stationSize].Biases[i%stationSize] }

func (p *progress) typical(i int) float64 { return typical(p.Stations[i/stationSize])[i%stationSize] }

// moved gives how far it has come from the first guess.
func (p *progress) moved(i int) float64 {
	return p.bias(i).Value - biasesOf(p.Stations[i/stationSize])[i%stationSize]
}

// solve decides which biases the evidence shows, and gives the corrections and sigmas. One that it does not show keeps
// the first guess as a prior of typical size, so the others' sigmas allow for it.
//
// A wide round is too coarse to decide that. It only keeps each step within a few of the biases' sigmas.
func (p *progress) solve(pieces [][]*Evidence, r *round) (corrections, sigmas []float64, err error) {
	const diffuse, held = 1e3, 1e-9 // typical sizes
	priors := make([]Prior, stationSize*len(p.results))
	if r.wide {
		for i, s := range r.stations {
			for j, width := range slices.Concat(s.BiasSigma[:], []float64{s.TimeBiasSigma}) {
				priors[stationSize*i+j].Sigma = 3 * width
			}
		}
		return Solve(pieces, priors)
	}
	for i := range priors {
		if b := p.bias(i); b.Knowledge != Unmeasured {
			b.Knowledge, priors[i] = Found, Prior{-p.moved(i), diffuse * p.typical(i)}
		}
	}
	// A bias is shown if it is known better than a share of its typical size, or is clearly not the first guess.
	shown := func(i int, share float64) bool {
		return sigmas[i] < share*p.typical(i) || math.Abs(p.moved(i)+corrections[i]) > tuning.ImpossibleSigmas*sigmas[i]
	}
	if corrections, sigmas, err = Solve(pieces, priors); err != nil {
		return nil, nil, err
	}
	first := slices.IndexFunc(p.results, func(r Result) bool { return r.Used > 0 })
	if clock := stationSize*first + estimate.Clock; first >= 0 && !shown(clock, tuning.ReferenceClock) {
		p.bias(clock).Knowledge, priors[clock].Sigma = Assumed, held*p.typical(clock)
		if corrections, sigmas, err = Solve(pieces, priors); err != nil {
			return nil, nil, err
		}
	}
	for i := range priors {
		if b := p.bias(i); b.Knowledge == Found && !shown(i, 1) {
			b.Knowledge, priors[i].Sigma = Unknown, p.typical(i)
		}
	}
	return Solve(pieces, priors)
}
