package watch

import (
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

const size = estimate.LastingBiases

// filter is a normal distribution of the lasting biases of some eras, in their order.
type filter struct {
	Eras       []int       `json:"eras"`
	Mean       []float64   `json:"mean"`
	Covariance [][]float64 `json:"covariance"`
}

func (f *filter) clone() *filter {
	other := &filter{slices.Clone(f.Eras), slices.Clone(f.Mean), slices.Clone(f.Covariance)}
	for i, row := range other.Covariance {
		other.Covariance[i] = slices.Clone(row)
	}
	return other
}

// place gives that of a bias. It is negative if the filter lacks the era.
func (f *filter) place(era, bias int) int { return size*slices.Index(f.Eras, era) + bias }

func (f *filter) biases(era int) (values estimate.Lasting, ok bool) {
	at := f.place(era, 0)
	if at < 0 {
		return values, false
	}
	return estimate.Lasting(f.Mean[at:]), true
}

// add takes in an era whose biases differ by uncertain steps from those of an earlier one, or else from zero.
func (f *filter) add(era, earlier int, steps, sigmas estimate.Lasting) {
	for k, step := range steps {
		row, variance := make([]float64, len(f.Mean)), square(sigmas[k])
		if from := f.place(earlier, k); from >= 0 {
			copy(row, f.Covariance[from])
			step, variance = step+f.Mean[from], variance+row[from]
		}
		for i, x := range row {
			f.Covariance[i] = append(f.Covariance[i], x)
		}
		f.Mean, f.Covariance = append(f.Mean, step), append(f.Covariance, append(row, variance))
	}
	f.Eras = append(f.Eras, era)
}

func (f *filter) drop(era int) {
	at := f.place(era, 0)
	if at < 0 {
		return
	}
	f.Eras, f.Mean = slices.Delete(f.Eras, at/size, at/size+1), slices.Delete(f.Mean, at, at+size)
	f.Covariance = slices.Delete(f.Covariance, at, at+size)
	for i, row := range f.Covariance {
		f.Covariance[i] = slices.Delete(row, at, at+size)
	}
}

// wander lets an era's biases walk at random for so many days.
func (f *filter) wander(era int, days float64) {
	for k, usual := range typical {
		at := f.place(era, k)
		f.Covariance[at][at] += days * square(tuning.BiasWalk*usual)
	}
}

// term is the partial of an equation by the bias at a place.
type term struct {
	place   int
	partial float64
}

// update takes one equation by its residual from the mean, and gives its chi-square.
func (f *filter) update(terms []term, residual, variance float64) float64 {
	with := make([]float64, len(f.Mean)) // the equation's covariance with each bias
	for _, t := range terms {
		for i, x := range f.Covariance[t.place] {
			with[i] += t.partial * x
		}
	}
	for _, t := range terms {
		variance += t.partial * with[t.place]
	}
	for i, row := range f.Covariance {
		f.Mean[i] += with[i] * residual / variance
		for j := range row {
			row[j] -= with[i] * with[j] / variance
		}
	}
	return square(residual) / variance
}

// learn takes a clue, unless it is a misfit. One that is less likely than most gets less weight.
func (f *filter) learn(clue *estimate.Innovation, eras []int) bool {
	const usual = 10 // the chi-square that one clue in eight exceeds
	after, chiSquare := f.with(clue, eras, 1)
	if !(chiSquare < tuning.MisfitGate) {
		return false
	}
	if chiSquare > usual {
		after, _ = f.with(clue, eras, square(chiSquare/usual))
	}
	*f = *after
	return true
}

// with gives the filter after a clue whose equations have this variance.
func (f *filter) with(clue *estimate.Innovation, eras []int, variance float64) (after *filter, chiSquare float64) {
	after = f.clone()
	terms := make([]term, len(clue.ByBias))
	for i, residual := range clue.Residuals {
		var common float64
		for j := range terms {
			if terms[j] = (term{f.place(eras[j/size], j%size), clue.ByBias[j][i]}); j%size == clock {
				common += terms[j].partial
			}
		}
		// An arc stays the same when all of its clocks move together. Its transition matrices are too coarse to give
		// that zero, and a thousand arcs would add up what they leave.
		terms[clock].partial -= common
		for _, t := range terms {
			residual -= t.partial * (after.Mean[t.place] - f.Mean[t.place])
		}
		chiSquare += after.update(terms, residual, variance)
	}
	return after, chiSquare
}
