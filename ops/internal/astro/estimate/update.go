package estimate

import "math"

// goodnessOfFit is how well observations agree with what was known before them.
type goodnessOfFit struct {
	chiSquare float64
	// cost is −2 ln of their likelihood. Unlike chiSquare it grows with the prediction's uncertainty.
	cost float64
}

// update is the filter's measurement update, in square-root form.
func update(prior *Estimate, o *Observation, l *linearization) (Estimate, goodnessOfFit) {
	// The unknown is a, of unit covariance, in x = Mean + Rootᵀ·a.
	e, problem := &o.levels[prior.Noise.Bias], leastSquares{root: identity(prior.size())}
	away := prior.Mean.plus(-1, &l.about)
	offset := l.slope.Apply(away.six())
	offset.Accumulate(1, &l.offset)
	for i := range e.root {
		byElements := extend(l.slope.ApplyTransposed(&e.root[i]))
		problem.addEquation(prior.Root.apply(&byElements), e.right[i]-e.root[i].Dot(&offset))
	}
	a := problem.root.solve(problem.right)
	correction := prior.Root.applyTransposed(&a)
	posterior := *prior
	posterior.Mean, posterior.Root = prior.Mean.plus(1, &correction), Matrix{size: prior.size()}

	// The new root is problem.root⁻ᵀ·Root, made a triangle again.
	old, information, determinant := prior.Root, problem.root.rows(), 1.0
	rows, root := old.rows(), pile{to: &posterior.Root}
	for i := range rows {
		rows[i] = rows[i].scaled(1 / information[i][i])
		for j := i + 1; j < len(rows); j++ {
			for k := range rows {
				rows[j][k] -= information[i][j] * rows[i][k]
			}
		}
		root.addRow(rows[i])
		determinant *= information[i][i]
	}
	root.flush()
	return posterior, goodnessOfFit{chiSquare: problem.rest, cost: problem.rest + e.rest + 2*math.Log(determinant)}
}

// convergedStep is the relativeSize of a step over which an observation's linearisation holds.
// Its square is a few millimetres of a low orbit.
const convergedStep = 2e-5

func stepBetween(a, b *Vector) float64 { return relativeSize(a.plus(-1, b), b) }

// iteratedUpdate linearises about its own result until that converges, from a first guess.
func iteratedUpdate(prior *Estimate, o *Observation, guess Vector) (Estimate, goodnessOfFit, error) {
	for range 12 {
		l, err := o.linearize(&guess, prior.Retrograde)
		if err != nil {
			break
		}
		posterior, fit := update(prior, o, &l)
		if stepBetween(&posterior.Mean, &guess) < convergedStep {
			return posterior, fit, nil
		}
		guess = posterior.Mean
	}
	return Estimate{}, goodnessOfFit{}, ErrDiverged
}

// smoothingGain gives what a change at the end of a leg implies at its start (Rauch, Tung and Striebel, 1965).
func smoothingGain(start, predicted *Estimate, transition *Matrix, change Vector) Vector {
	weighted := predicted.Root.solve(predicted.Root.solveTransposed(change))
	weighted = transition.applyTransposed(&weighted)
	weighted = start.Root.apply(&weighted)
	return start.Root.applyTransposed(&weighted)
}
