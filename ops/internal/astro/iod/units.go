package iod

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/numeric"
)

// UnitFault is a mistake in all of a tracklet's ranges or angles that would explain why its orbit is not good.
type UnitFault uint8

// The faults.
const (
	NoUnitFault UnitFault = iota
	RoundTripRanges
	RangesInMetres
	AzimuthsInRadians
	ElevationsInRadians
	AnglesInRadians // both
)

// angleFault looks for radians that were read as degrees. Those can give an orbit that fits well, so even a good one
// is tested. Small true degrees are not flagged, as reading them as radians multiplies their noise and motion by 57.
func (f *fitter) angleFault(detections []measure.Detection) UnitFault {
	azimuth := couldBeRadians(detections, measure.Azimuth, 2*math.Pi)
	elevation := couldBeRadians(detections, measure.Elevation, math.Pi/2)
	if azimuth && elevation {
		// A pass is seldom so low and due north, so a looser fit is enough.
		const maxRMS = 10
		r := f.fitAsRadians(detections, measure.Azimuth, measure.Elevation)
		if r.Verdict != Failed && !r.impossible && r.RMS < maxRMS {
			return AnglesInRadians
		}
	}
	switch {
	case azimuth && f.fitAsRadians(detections, measure.Azimuth).Verdict == Good:
		return AzimuthsInRadians
	case elevation && f.fitAsRadians(detections, measure.Elevation).Verdict == Good:
		return ElevationsInRadians
	default:
		return NoUnitFault
	}
}

// couldBeRadians tells whether most of one kind's values, in degrees, are no larger than a limit.
func couldBeRadians(detections []measure.Detection, kind measure.Kind, limit float64) bool {
	balance := 0
	for i := range detections {
		if size := math.Abs(detections[i].Values[kind]); size <= limit*measure.Degree {
			balance++
		} else if size > 0 { // not absent
			balance -= 2
		}
	}
	return balance > 0
}

func (f *fitter) fitAsRadians(detections []measure.Detection, kinds ...measure.Kind) Result {
	sample := Sample(detections, sampleSize)
	for i := range sample {
		values := &sample[i].Values
		for _, kind := range kinds {
			values[kind] /= measure.Degree
		}
		// The rates may or may not share the fault.
		values[measure.AzimuthRate], values[measure.ElevationRate] = math.NaN(), math.NaN()
	}
	return f.fit(sample)
}

// rangeFault looks for a factor in the ranges that makes a sound orbit of a result that is not.
func (f *fitter) rangeFault(detections []measure.Detection, result *Result) UnitFault {
	// No orbit is nearer than this many metres. As kilometres it is twice as far as the geostationary ring.
	const nearest = 80_000
	var scaled []measure.Detection
	var ranges []float64
	for _, d := range Sample(detections, sampleSize) {
		if d.Has(measure.Range) {
			ranges = append(ranges, d.Values[measure.Range])
		}
		d.Values[measure.RangeRate] = math.NaN() // it may or may not share the fault
		scaled = append(scaled, d)
	}
	if len(ranges) == 0 {
		return NoUnitFault
	}
	fault, factor := RoundTripRanges, 0.5
	typical := numeric.Median(ranges)
	if typical > nearest {
		fault, factor = RangesInMetres, 1e-3
	}
	for i := range scaled {
		scaled[i].Values[measure.Range] *= factor
	}
	rescaled := f.fit(scaled)
	hopeless := result.impossible || result.Verdict == Failed || 2*result.UsedCount() < len(detections)
	switch {
	case typical > sphereOfInfluence:
	case rescaled.Verdict == Good && (hopeless || rescaled.RMS < result.RMS/3):
	case rescaled.Verdict == Poor && !rescaled.impossible && result.impossible && rescaled.RMS < result.RMS/10:
	default:
		return NoUnitFault
	}
	return fault
}
