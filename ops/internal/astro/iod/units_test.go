package iod

import (
	"math"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/measure"
)

func TestRadiansTakenAsDegreesAreNeverGood(t *testing.T) {
	shapes := []shape{
		minutePass,
		{perigee: 700, count: 11, step: 3 * time.Second, aside: 0.2, rate: true},
		{perigee: 20000, count: 31, step: 10 * time.Second, aside: 0.5},
	}
	for want, kinds := range map[UnitFault][]measure.Kind{
		AzimuthsInRadians:   {measure.Azimuth},
		ElevationsInRadians: {measure.Elevation},
		AnglesInRadians:     {measure.Azimuth, measure.Elevation},
	} {
		s, named := newScene(t), 0
		for trial := range trials {
			p := s.pass(shapes[trial%len(shapes)])
			for _, kind := range kinds {
				for i := range p.detections {
					p.detections[i].Values[kind] *= measure.Degree
				}
			}
			r := s.Solve([]Method{MethodFit, MethodGibbs}[trial%2], p.station, p.detections)
			if r.Verdict == Good || r.Reason == "" {
				t.Errorf("%v in radians, trial %d: verdict %d, %q", kinds, trial, r.Verdict, r.Reason)
			}
			if r.UnitFault == want {
				named++
			}
		}
		if named < trials*95/100 {
			t.Errorf("%v in radians: named in only %d of %d trials", kinds, named, trials)
		}
	}
}

func TestSmallAnglesInDegreesAreNotDoubted(t *testing.T) {
	s := newScene(t)
	for found := 0; found < trials/2; {
		p := s.pass(shape{perigee: 700, count: 5, step: 2 * time.Second, aside: 0.45})
		middle := p.detections[2].Values
		if math.Abs(middle[measure.Azimuth]) > 6*measure.Degree &&
			math.Abs(middle[measure.Elevation]) > 1.5*measure.Degree {
			continue
		}
		found++
		if r := s.Solve(MethodFit, p.station, p.detections); r.UnitFault != NoUnitFault {
			t.Errorf("a pass at %v has unit fault %d", middle, r.UnitFault)
		}
	}
}
