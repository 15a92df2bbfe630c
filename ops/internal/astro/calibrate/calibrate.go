// Package calibrate estimates the biases and the noise of stations from tracklets of known objects.
//
// Package estimate fits each object's tracklets in short arcs, or to a reference orbit. With the orbit eliminated, an arc
// leaves Evidence on the biases alone, and Solve combines any amount of that. Calibration iterates the two, from biases
// that are far off.
package calibrate

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
)

// Tracklet is one of an object's tracklets.
type Tracklet struct {
	// Station is a place in Calibration.Stations.
	Station int
	// Detections are in time order.
	Detections []measure.Detection
	// Reference is nil where there is none.
	Reference *Reference
}

// Calibration is one problem.
type Calibration struct {
	Forces force.Model
	// Stations give the first guesses. Run does not change them.
	Stations []*measure.Station
	// Objects has the tracklets of each. Run sorts them.
	Objects [][]Tracklet
	// Each calls work for 0 to n−1, on any cores, and returns when all have ended. Its error ends the run.
	Each func(n int, work func(i int)) error
}

// Knowledge is what the data say of a bias.
type Knowledge uint8

// The kinds of knowledge.
const (
	Unmeasured Knowledge = iota // the station gave no such measurement
	Unknown                     // the data say less than is known of any radar
	Assumed                     // it is the clock that the others are compared with
	Found
)

// Bias is one bias of one station, in km, radians and seconds.
type Bias struct {
	Knowledge    Knowledge
	Value, Sigma float64
}

// Result is what came of one station.
type Result struct {
	// Biases has each kind's, and the clock's at estimate.Clock.
	Biases [stationSize]Bias
	// Noise is the sigma of each kind, or zero where the data do not show it.
	Noise measure.Values
	// Used is how many of its Tracklets fit an orbit.
	Tracklets, Used int
}

// A stage lets the biases be off by so many times their typical size, and the clocks by so many.
type stage struct{ biases, clocks float64 }

// stages narrow by about ten each. The first finds a clock that keeps GPS time or TAI.
var stages = [...]stage{{10, 600}, {10, 30}, {1, 2}, {0.1, 0.1}, {}}

// progress is the state of a calibration between rounds.
type progress struct {
	*Calibration
	model   estimate.Model
	solver  *iod.Solver
	results []Result
}

// Run gives a result for each station. A sample of the tracklets brings the biases near, and then all are fitted.
func (c *Calibration) Run() ([]Result, error) {
	const maxFullRounds = 3
	all := batches(c.Objects)
	p := &progress{Calibration: c, solver: iod.NewSolver(c.Forces), results: c.firstGuesses(all)}
	p.model = estimate.Model{Force: c.Forces, Window: tuning.CalibrationArc}
	few := sample(all)
	for _, s := range stages {
		if _, err := p.improve(few, p.round(s, false)); err != nil {
			return nil, err
		}
	}
	for range maxFullRounds {
		converged, err := p.improve(all, p.round(stage{}, true))
		if err != nil {
			return nil, err
		}
		if converged {
			break
		}
	}
	return p.results, nil
}

func (c *Calibration) firstGuesses(all []batch) []Result {
	results := make([]Result, len(c.Stations))
	for i := range results {
		for j, value := range biasesOf(c.Stations[i]) {
			results[i].Biases[j].Value = value
		}
	}
	for _, b := range all {
		for _, t := range b.tracklets {
			r := &results[t.Station]
			r.Tracklets, r.Biases[estimate.Clock].Knowledge = r.Tracklets+1, Unknown
			for kind := range c.Stations[t.Station].Kinds() {
				if slices.ContainsFunc(t.Detections, func(d measure.Detection) bool { return d.Has(kind) }) {
					r.Biases[kind].Knowledge = Unknown
				}
			}
		}
	}
	return results
}

func biasesOf(s *measure.Station) (b estimate.Biases) {
	copy(b[:], s.Bias[:])
	b[estimate.Clock] = s.TimeBias
	return b
}

// typical gives the usual sizes of a station's biases. That of a rate is taken to be its noise.
func typical(s *measure.Station) (b estimate.Biases) {
	copy(b[:], s.Sigma[:])
	b[measure.Range], b[estimate.Clock] = tuning.TypicalRangeBias, tuning.TypicalTimeBias
	b[measure.Azimuth], b[measure.Elevation] = tuning.TypicalAngleBias*measure.Degree, tuning.TypicalAngleBias*measure.Degree
	return b
}

// round sets up the stations as they are now known. A stated sigma gives way to a smaller one only at last, since
// until then the scatter from pass to pass has not been seen.
func (p *progress) round(s stage, last bool) *round {
	r := &round{model: p.model, solver: p.solver, wide: s != stage{}}
	for i, given := range p.Stations {
		station, found, sizes := *given, &p.results[i], typical(given)
		station.TimeBias, station.TimeBiasSigma = found.Biases[estimate.Clock].Value, s.clocks*sizes[estimate.Clock]
		for kind, sigma := range given.Sigma {
			if last && found.Noise[kind] > 0 {
				sigma /= tuning.MaxNoiseGain
			}
			station.Bias[kind], station.Sigma[kind] = found.Biases[kind].Value, max(sigma, found.Noise[kind])
			station.BiasSigma[kind] = s.biases * sizes[kind]
		}
		r.stations = append(r.stations, &station)
	}
	return r
}

// improve runs a round and updates the results. It has converged if nothing moved by enough to change the fits.
func (p *progress) improve(batches []batch, r *round) (converged bool, err error) {
	outcomes := make([]*outcome, len(batches))
	if err := p.Each(len(batches), func(i int) { outcomes[i] = r.fit(batches[i]) }); err != nil {
		return false, err
	}
	pieces := make([][]*Evidence, len(p.Objects))
	passes := make([][measure.MaxKinds][]scatter, len(p.results))
	for i := range p.results {
		p.results[i].Used = 0
	}
	for i, o := range outcomes {
		pieces[batches[i].object] = append(pieces[batches[i].object], &o.Evidence)
		for _, station := range o.used {
			p.results[station].Used++
		}
		for _, s := range o.scatters {
			passes[s.station][s.kind] = append(passes[s.station][s.kind], s)
		}
	}
	converged = true
	for i := range passes {
		for kind, was := range p.results[i].Noise {
			now := noise(passes[i][kind])
			p.results[i].Noise[kind], converged = now, converged && math.Abs(now-was) <= now/4
		}
	}
	corrections, sigmas, err := p.solve(pieces, r)
	if err != nil {
		return false, err
	}
	for i, correction := range corrections {
		b, size := p.bias(i), p.typical(i)
		b.Value, b.Sigma = b.Value+correction, sigmas[i]
		converged = converged && math.Abs(correction) <= max(b.Sigma, size/10)
	}
	return converged, nil
}
