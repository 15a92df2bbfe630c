package iod

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
)

// honest checks the mean NEES of some passes, with the consider covariance and without it.
func honest(t *testing.T, s *scene, method Method, makePass func() pass) {
	t.Helper()
	const passes = 150
	var with, without float64
	for range passes {
		p := makePass()
		r := s.Solve(method, p.station, p.detections)
		with += s.nees(&r, p) / passes
		clear(r.Consider[:])
		without += s.nees(&r, p) / passes
	}
	if with < 4.5 || with > 7 || without < 30 {
		t.Errorf("%s: the mean NEES is %.1f, and %.1f for the noise alone", method, with, without)
	}
}

func TestCovarianceAllowsForTheStation(t *testing.T) {
	for _, method := range []Method{MethodFit, MethodHerrickGibbs} {
		for _, clockOnly := range []bool{false, true} {
			s := newScene(t)
			honest(t, s, method, func() pass {
				p := s.pass(shape{perigee: 700, count: 21, step: 2 * time.Second, aside: 0.2})
				p.station.TimeBiasSigma = 0.1
				p.station.TimeBias = 0.1 * s.random.NormFloat64()
				if !clockOnly {
					p.station.BiasSigma = measure.Values{0.15, 0.05 * measure.Degree, 0.05 * measure.Degree}
				}
				for kind, sigma := range p.station.BiasSigma {
					p.station.Bias[kind] = sigma * s.random.NormFloat64()
				}
				return p
			})
		}
	}
}

func TestCovarianceAllowsForAnUnknownEarth(t *testing.T) {
	s := newScene(t)
	// orientation follows a table that ends on a day, with UT1−UTC in s and the pole in ″.
	orientation := func(mjd int, ut1, x, y float64) *earth.Orientation {
		var text strings.Builder
		for day := mjd - 9; day <= mjd; day++ {
			date := time.Unix(int64(day-40587)*86400, 0).UTC().Format("2006 1 2")
			fmt.Fprintf(&text, "%s %d %f %f %f 0 0 0\n", date, day, x, y, ut1)
		}
		table, err := earth.ParseEOP(text.String())
		if err != nil {
			t.Fatal(err)
		}
		return earth.NewOrientation(table)
	}
	const today, arcsecond = 59985, math.Pi / 180 / 3600
	stale := s.model
	stale.Earth = orientation(today-600, 0, 0, 0)
	s.Solver = NewSolver(stale)
	spin, pole := stale.Earth.Uncertainty(sceneEpoch)
	honest(t, s, MethodFit, func() pass {
		normal := s.random.NormFloat64
		s.model.Earth = orientation(today+5, spin/earth.SpinRate*normal(), pole/arcsecond*normal(), pole/arcsecond*normal())
		return s.pass(minutePass)
	})
}
