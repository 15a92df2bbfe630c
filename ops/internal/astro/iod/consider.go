package iod

import (
	"orbpipe/ops/internal/astro/linearize"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// TotalCovariance gives the covariance of all that is known to be wrong with the state.
func (r *Result) TotalCovariance() vec.M6 {
	total := r.Covariance
	total.Accumulate(1, &r.Consider)
	return total
}

// biasCovariance gives what the errors of the station's biases do to the fit, which does not solve for them (consider
// analysis).
func (s *system) biasCovariance() (covariance vec.M6) {
	if s.station.BiasSigma == (measure.Values{}) {
		return covariance
	}
	var pulls [measure.MaxKinds]vec.V6
	for _, r := range s.usedRows {
		pulls[r.kind].Accumulate(s.station.BiasSigma[r.kind]/r.sigma, &r.partials)
	}
	for kind := range s.station.Kinds() {
		shift := s.covariance.Apply(&pulls[kind])
		covariance.AccumulateOuter(&shift)
	}
	return covariance
}

// allowForClockAndEarth adds the errors that no residual shows, whatever the method. A wrong attitude of the Earth
// turns the whole orbit.
func (f *fitter) allowForClockAndEarth(state orbit.State, covariance *vec.M6) {
	for _, shift := range linearize.AttitudeShifts(f.model.Earth, state) {
		covariance.AccumulateOuter(&shift)
	}
	if f.station.TimeBiasSigma == 0 {
		return
	}
	_, spin := f.model.Earth.Attitude(state.Epoch)
	var shift vec.V6
	shift.Accumulate(f.station.TimeBiasSigma, new(linearize.ClockShift(state, spin)))
	covariance.AccumulateOuter(&shift)
}
