package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// leg is the motion from one instant to another, linearised: x becomes to + transition·(x − from).
type leg struct {
	from, to   Vector
	transition Matrix
	span       float64 // s
	// motionRate is the secular rate of the mean motion for a unit of each parameter, in rad/s².
	motionRate parameter.Values
	// noiseSize is the factor on each parameter's process noise.
	noiseSize parameter.Values
	bridge    bridge
	coarse    bool // it was integrated only well enough to get near the answer
}

// emptyLeg takes no time.
func emptyLeg(at *Vector, size int) leg { return leg{from: *at, to: *at, transition: identity(size)} }

// setParameterColumns sets the transition's derivatives by the parameters, and their motionRate, after so many seconds.
// byState has the derivatives of the elements at the end by the GCRF state there.
func (l *leg) setParameterColumns(parameters parameter.List, byState *vec.M6, t *propagator.Transition, flown float64) {
	phi := &l.transition.row
	for j := range parameters {
		column, process := firstParameter+j, parameters[j].Process
		for i := range byState {
			phi[i][column] = byState[i].Dot(&t.Parameters[j])
		}
		phi[column][column] = process.Memory(flown)
		// Beyond a revolution the longitude shows the secular rate best, as it averages out the periodic terms.
		if first, second := process.Integrals(flown); math.Abs(flown)*l.to[motion] > 2*math.Pi {
			l.motionRate[j] = phi[longitude][column] / second
		} else if flown != 0 {
			l.motionRate[j] = phi[motion][column] / first
		}
		// A passing part of another parameter has been forgotten by the end of a long leg, but its noise acts all along.
		if of := parameters.Scale(j); of >= 0 {
			l.motionRate[j] = l.motionRate[of]
		}
	}
}

// sizeNoise sets noiseSize for a leg that ends at a time.
func (l *leg) sizeNoise(parameters parameter.List, values, sigmas parameter.Values, end pipe.Time) {
	for i := range parameters {
		activity := parameters[i].Process.MeanActivity(end.Add(-seconds(l.span)), end)
		l.noiseSize[i] = activity * parameters.Size(i, values, sigmas)
	}
}

// offsetAtEnd gives how the path from x differs, at the end, from the one that was integrated.
func (l *leg) offsetAtEnd(x *Vector) Vector {
	offset := x.plus(-1, &l.from)
	return l.transition.apply(&offset)
}

// predict is the filter's time update: it carries an estimate along the leg, to the given epoch.
func (l *leg) predict(e *Estimate, epoch pipe.Time, noise Noise) (predicted Estimate) {
	offset := l.offsetAtEnd(&e.Mean)
	predicted.Epoch, predicted.Retrograde, predicted.Parameters = epoch, e.Retrograde, e.Parameters
	predicted.Mean, predicted.Root.size, predicted.Noise = l.to.plus(1, &offset), e.size(), noise
	rows := pile{to: &predicted.Root}
	for i := range e.Root.rows() {
		rows.addRow(l.transition.apply(&e.Root.row[i]))
	}
	l.pileProcessNoise(&rows, e.Parameters, noise)
	rows.flush()
	return predicted
}

// deviation is offsetAtEnd as a distance in km. That along the track counts for a tenth, since the leg is linearised
// at the place where the object was seen, and the process noise there is ten times as large or more.
func (l *leg) deviation(x *Vector) float64 {
	if l.span == 0 {
		return 0
	}
	offset := l.offsetAtEnd(x)
	offset[longitude] /= 10
	return relativeSize(offset, &l.to) * semiMajorAxis(l.to[motion])
}

// relativeSize gives that of a change to the elements of an orbit, in radians or as a share.
func relativeSize(change Vector, of *Vector) float64 {
	change[motion] /= of[motion]
	return math.Sqrt(change.six().Dot(change.six()))
}
