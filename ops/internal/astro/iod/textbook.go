package iod

import (
	"cmp"
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

// textbook gives a three-point method's orbit through the first, middle and last detection.
// Three points cannot check themselves, so the verdict rests on the fit of all detections.
func (f *fitter) textbook(method Method, detections []measure.Detection, fit *Result) Result {
	var whole []int
	for i := range detections {
		d := &detections[i]
		if d.HasPosition() && (len(whole) == 0 || d.Time != detections[whole[len(whole)-1]].Time) {
			whole = append(whole, i)
		}
	}
	if len(whole) < minDetections {
		return tooFew(detections, len(whole))
	}
	r := Result{Verdict: Poor, UnitFault: fit.UnitFault, Used: make([]bool, len(detections))}
	var three [3]measure.Detection
	for i, pick := range [...]int{whole[0], whole[len(whole)/2], whole[len(whole)-1]} {
		three[i], r.Used[pick] = detections[pick], true
		three[i].Values = measure.Absent()
		copy(three[i].Values[:measure.PositionKinds], detections[pick].Values[:])
	}
	r.State, r.Covariance, r.Consider = f.threePoint(method, three)
	if !finite(r.State) || !(r.Covariance[3][3] < math.MaxFloat64) {
		r = failure("no orbit runs through the first, middle and last detection")
		r.UnitFault = fit.UnitFault
		return r
	}
	f.linearize(three[:], r.State, 0)
	for _, row := range f.system.rows {
		r.RMS += row.prefit * row.prefit
	}
	r.RMS = math.Sqrt(r.RMS / float64(len(f.system.rows)))
	r.Reason = cmp.Or(fit.Reason, disagreement(&r, fit),
		impossibility(r.State, &r.Covariance), uncertainty(r.State, &r.Covariance))
	if r.Reason == "" {
		r.Verdict = Good
	}
	return r
}

// threePoint gives the state at the epoch, a covariance of the noise and of what the method neglects, and one of
// the station's biases.
func (f *fitter) threePoint(method Method, detections [3]measure.Detection) (state orbit.State, covariance, biases vec.M6) {
	three := triple{f.locate(&detections[0]), f.locate(&detections[1]), f.locate(&detections[2])}
	state = three.state(method).TwoBody(f.epoch)
	for kind := range measure.PositionKinds {
		var shift vec.V6
		for i := range detections {
			d, moved := detections[i], three
			d.Values[kind] += f.station.Sigma[kind]
			moved[i] = f.locate(&d)
			change := difference(moved.state(method).TwoBody(f.epoch), state)
			covariance.AccumulateOuter(&change)
			shift.Accumulate(f.station.BiasSigma[kind]/f.station.Sigma[kind], &change)
		}
		biases.AccumulateOuter(&shift)
	}
	// Both methods neglect J2. The series of Herrick-Gibbs also ends after its fourth term.
	const j2 = 1.083e-3
	radius, stride := state.Position.Norm(), three.stride()
	share := j2 * orbit.EarthRadius * orbit.EarthRadius / (radius * radius)
	if method == MethodHerrickGibbs {
		share = stride * stride * (share + stride*stride/30)
	}
	sigma := share * state.Velocity.Norm()
	drift := sigma * f.epoch.Sub(three[1].time).Seconds()
	for i := range 3 {
		covariance[i][i] += drift * drift
		covariance[3+i][3+i] += sigma * sigma
	}
	return state, covariance, biases
}

func difference(a, b orbit.State) vec.V6 {
	return vec.Join(a.Position.Sub(b.Position), a.Velocity.Sub(b.Velocity))
}

// disagreement says whether a result is farther from the fit than their covariances allow.
func disagreement(r, fit *Result) string {
	gap, both := difference(r.State, fit.State), r.Covariance
	both.Accumulate(1, &fit.Covariance)
	if both.Mahalanobis(&gap) < tuning.ThreePointGate {
		return ""
	}
	position, velocity := gap.Split()
	return fmt.Sprintf("the three detections give an orbit %.3g km and %.3g km/s from the fit of them all",
		position.Norm(), velocity.Norm())
}
