package orbit

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/vec"
)

func eachEllipse(t *testing.T, check func(State, Equinoctial)) {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		e := []float64{0, 0.001, 0.2, 0.74, 0.95}[random.IntN(5)]
		s := Keplerian{
			SemiMajorAxis: (6600 + 30000*random.Float64()) / (1 - e), Eccentricity: e,
			Inclination: []float64{0, math.Pi, math.Pi * random.Float64()}[random.IntN(3)],
			RAAN:        7 * random.Float64(), ArgPerigee: 7 * random.Float64(), TrueAnomaly: 7 * random.Float64(),
		}.State(0)
		elements, err := s.Equinoctial(s.Retrograde())
		if err != nil {
			t.Fatal(err)
		}
		check(s, elements)
	}
}

func TestOnlyTheMeanLongitudeMovesInTwoBodyMotion(t *testing.T) {
	eachEllipse(t, func(s State, e Equinoctial) {
		want := s.TwoBody(s.Epoch.Add(time.Hour))
		e.Elements[MeanLongitude] += 3600 * e.Elements[MeanMotion]
		got, err := e.State(want.Epoch)
		if err != nil || got.Position.Sub(want.Position).Norm() > 1e-6 ||
			got.Velocity.Sub(want.Velocity).Norm() > 1e-9 {
			t.Fatalf("%v: got %v, %v, want %v", e, got, err, want)
		}
	})
}

func TestEquinoctialJacobians(t *testing.T) {
	eachEllipse(t, func(s State, e Equinoctial) {
		forward, inverse, err := e.Jacobians()
		if err != nil {
			t.Fatal(err)
		}
		scales := vec.V6{e.Elements[MeanMotion], 1, 1, 1, 1, 1}
		for j, scale := range scales {
			var change vec.V6
			change[j] = 1e-8 * scale
			changed := e
			changed.Elements[j] += change[j]
			moved, _ := changed.State(0)
			r, v := moved.Position.Sub(s.Position), moved.Velocity.Sub(s.Velocity)
			missR := vec.V3{X: forward[0][j], Y: forward[1][j], Z: forward[2][j]}.Scale(change[j]).Sub(r)
			missV := vec.V3{X: forward[3][j], Y: forward[4][j], Z: forward[5][j]}.Scale(change[j]).Sub(v)
			if missR.Norm() > 1e-4*r.Norm()+1e-8 || missV.Norm() > 1e-4*v.Norm()+1e-12 {
				t.Fatalf("%v: column %d misses %v, %v by %v, %v", e, j, r, v, missR, missV)
			}
			var back, want vec.V6
			want[j] = 1
			for i := range back {
				for k := range back {
					back[i] += inverse[i][k] * forward[k][j] * scale / scales[i]
				}
				if math.Abs(back[i]-want[i]) > 1e-9 {
					t.Fatalf("%v: the product of the Jacobians has %g at %d, %d", e, back[i], i, j)
				}
			}
		}
	})
}

func TestEquinoctialRefusesWhatIsNoEllipse(t *testing.T) {
	for _, s := range []State{{}, {Position: vec.V3{X: 7000}}, {Position: vec.V3{X: 7000}, Velocity: vec.V3{Y: 12}}} {
		if _, err := s.Equinoctial(false); !errors.Is(err, ErrUnbound) {
			t.Errorf("%v gives %v", s, err)
		}
	}
	for _, elements := range []vec.V6{{-1e-3}, {1e-3, 0.8, 0.8}} {
		if _, err := (Equinoctial{Elements: elements}).State(0); !errors.Is(err, ErrUnbound) {
			t.Errorf("%v gives %v", elements, err)
		}
	}
}
