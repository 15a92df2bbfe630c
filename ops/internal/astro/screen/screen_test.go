package screen

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

func screenAll(all []ephemeris.Ephemeris, from, to pipe.Time, radius float64) (found []Approach) {
	s := Search{From: from, To: to, Volume: Volume{Radius: radius}, Earth: orientation, Parallel: inTurn}
	for _, e := range all {
		s.Objects = append(s.Objects, &Object{Ephemeris: e, Primary: true})
	}
	_, _ = s.Run(func(some []Approach) error { // neither function fails
		found = append(found, some...)
		return nil
	})
	return found
}

func positionAt(e ephemeris.Ephemeris, t pipe.Time) vec.V3 {
	state, err := e.At(t)
	if err != nil {
		return vec.V3{X: math.NaN()}
	}
	return state.Position
}

// dip is a minimum of distance that brute force finds.
type dip struct {
	pair     Pair
	time     pipe.Time
	distance float64
	deep     bool // the pair parts well on both sides
}

// around is how many seconds a pair has in which to part from a dip.
const around = 60

// bruteForce looks at every pair's positions each second, and narrows each minimum.
func bruteForce(all []ephemeris.Ephemeris, from, to pipe.Time) (dips []dip) {
	second := func(k int) pipe.Time { return from.Add(time.Duration(k-2*around) * time.Second) }
	paths := make([][]vec.V3, len(all))
	for i, e := range all {
		for k := 0; second(k-2*around) < to; k++ {
			paths[i] = append(paths[i], positionAt(e, second(k)))
		}
	}
	for j := range all {
		for i := range j {
			distances := make([]float64, len(paths[i]))
			for k := range distances {
				distances[k] = paths[i][k].Sub(paths[j][k]).Norm()
			}
			for k := around; k+around < len(distances); k++ {
				if distances[k] < distances[k-1] && distances[k] <= distances[k+1] {
					t, least := narrow(all[i], all[j], second(k-1), second(k+1))
					deep := parts(distances, k, -1, least) && parts(distances, k, 1, least)
					dips = append(dips, dip{Pair{i, j}, t, least, deep})
				}
			}
		}
	}
	return dips
}

func distanceAt(a, b ephemeris.Ephemeris, t pipe.Time) float64 {
	return positionAt(a, t).Sub(positionAt(b, t)).Norm()
}

// narrow finds the least distance between two times by ternary search.
func narrow(a, b ephemeris.Ephemeris, low, high pipe.Time) (pipe.Time, float64) {
	for high-low > 100 {
		if third := (high - low) / 3; distanceAt(a, b, low+third) < distanceAt(a, b, high-third) {
			high -= third
		} else {
			low += third
		}
	}
	return low, distanceAt(a, b, low)
}

// parts tells whether the distances, going one way from k, rise well above the least before they fall below it.
func parts(distances []float64, k, way int, least float64) bool {
	for n := k + way; max(n-k, k-n) < around && distances[n] >= least; n += way {
		if distances[n] > least+2*prominence {
			return true
		}
	}
	return false
}

func (d dip) matches(a Approach) bool {
	first, second := a.Sides[0].State, a.Sides[1].State
	// The slower an approach, the less sharp its time.
	speed := first.Velocity.Sub(second.Velocity).Norm()
	return a.Pair == d.pair && a.Time.Sub(d.time).Abs().Seconds() < min(60, 0.1+1e-5*d.distance/(speed*speed)) &&
		math.Abs(first.Position.Sub(second.Position).Norm()-d.distance) < prominence
}

func (d dip) countIn(found []Approach) (count int) {
	for _, a := range found {
		if d.matches(a) {
			count++
		}
	}
	return count
}

func TestFindsWhatBruteForceFinds(t *testing.T) {
	total := 0
	rapid.Check(t, func(t *rapid.T) {
		s := newScene(rapid.Uint64().Draw(t, "seed"))
		from := s.near(epoch, 1000)
		to, radius := s.near(from.Add(10*time.Minute), 300), s.scale(0.5, 50)
		all := slices.Concat(s.crowdAt(s.near(from, 2), 4, radius), s.crowdAt(s.near(to, 2), 4, radius),
			s.crowdAt(s.near(from.Add(150*time.Second), 150), 6, radius))
		found, dips := screenAll(all, from, to, radius), bruteForce(all, from, to)
		for _, d := range dips {
			count := d.countIn(found)
			if due := d.deep && d.distance < radius-prominence && from < d.time && d.time < to; due && count != 1 {
				// One at the very end of the span may fall on its other side.
				wider := screenAll(all, from.Add(-time.Minute), to.Add(time.Minute), radius)
				if i := slices.IndexFunc(wider, d.matches); i < 0 || from <= wider[i].Time && wider[i].Time < to {
					own := slices.DeleteFunc(wider, func(a Approach) bool { return a.Pair != d.pair })
					t.Fatalf("%+v was found %d times among %+v", d, count, own)
				}
			}
		}
		for _, a := range found {
			same := func(d dip) bool { return d.matches(a) && d.distance < radius+prominence }
			// Within a second of a burn or of an ephemeris's end, there can be a minimum that brute force steps over.
			at := func(d time.Duration) float64 { return distanceAt(all[a.Pair[0]], all[a.Pair[1]], a.Time.Add(d)) }
			sharp := at(0) <= radius && at(0) < at(-time.Millisecond) && at(0) < at(time.Millisecond)
			if !sharp && !slices.ContainsFunc(dips, same) || a.Time < from || a.Time >= to {
				t.Fatalf("%+v is not there", a)
			}
		}
		total += len(found)

		cut := s.near(from.Add(150*time.Second), 149)
		if len(found) > 0 && s.IntN(2) == 0 {
			cut = max(from+1, found[s.IntN(len(found))].Time)
		}
		joined := slices.Concat(screenAll(all, from, cut, radius), screenAll(all, cut, to, radius))
		if !reflect.DeepEqual(joined, found) {
			t.Fatalf("cut at %s, there are %d approaches and not these %d", cut, len(joined), len(found))
		}
	})
	if total < 500 {
		t.Errorf("only %d approaches were compared", total)
	}
}

func TestArcsHoldTheirPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newScene(rapid.Uint64().Draw(t, "seed"))
		start := s.near(epoch.Add(-step/2), 100)
		for i, e := range s.crowdAt(epoch, 20, 10) {
			from, errFrom := e.At(start)
			to, errTo := e.At(start.Add(step))
			if errFrom != nil || errTo != nil {
				continue
			}
			var a arc
			a.fit(new(nodeOf(from)), new(nodeOf(to)))
			lowest, highest := a.radii()
			for k := range 25 {
				x, y := float64(k)/24, 1-float64(k)/24
				point := a.cubic[0].Scale(y*y*y).AddScaled(3*x*y*y, a.cubic[1]).AddScaled(3*x*x*y, a.cubic[2]).
					AddScaled(x*x*x, a.cubic[3])
				off := point.Sub(positionAt(e, start.Add(step/24*time.Duration(k)))).Norm()
				if r := point.Norm(); off > a.slack || r < lowest-1e-9 || r > highest+1e-9 || r < a.clearance()-1e-9 {
					t.Fatalf("object %d at %g: %g km off with a slack of %g; radius %g in %g to %g",
						i, x, off, a.slack, r, lowest, highest)
				}
			}
		}
	})
}

// The sieve's tables grow with the count of objects, so this takes more than brute force could follow.
func TestSieveKeepsEveryNearPair(t *testing.T) {
	const reach, count = 30, 2500
	s := newScene(1)
	var arcs []arc
	for len(arcs) < count {
		_, centre := s.elementSet(s.near(epoch.Add(step/2), stepSeconds/2))
		for range 10 {
			state := s.passing(centre, 2*reach)
			var a arc
			a.fit(new(nodeOf(state.TwoBody(epoch))), new(nodeOf(state.TwoBody(epoch.Add(step)))))
			arcs = append(arcs, a)
		}
	}
	var sieve sieve
	sieve.reset(count, reach)
	for i := range arcs {
		sieve.add(i, true, &arcs[i], reach/2)
	}
	kept, near := sieve.find(), 0
	var least func(c cubic, depth int) float64
	least = func(c cubic, depth int) float64 {
		if depth == 0 || c.clearance() > 2*reach {
			return c[0].Norm()
		}
		first, second := c.halves()
		return min(least(first, depth-1), least(second, depth-1))
	}
	for j := range arcs {
		for i := range j {
			if least(arcs[j].less(&arcs[i].cubic), 8) > reach+arcs[i].slack+arcs[j].slack {
				continue
			}
			near++
			if _, ok := slices.BinarySearchFunc(kept, Pair{i, j}, comparePairs); !ok {
				t.Errorf("the pair %d and %d was dropped", i, j)
			}
		}
	}
	if near < 1000 || len(kept) > 3*near {
		t.Errorf("%d pairs are near, and %d were kept", near, len(kept))
	}

	c := &sieve.crowd
	members := make([]int32, count)
	for i := range members {
		members[i] = int32(i)
	}
	c.fill(sieve.sorted, members)
	for i, j := 0, 0; i < count; {
		wantI, wantJ := c.nextPortably(i, j+1)
		if i, j = c.next(i, j+1); i != wantI || j != wantJ {
			t.Fatalf("vector instructions give %d and %d, not %d and %d", i, j, wantI, wantJ)
		}
	}
}

func TestRoundingMakesNoFlood(t *testing.T) {
	rounded := func(state orbit.State) ephemeris.Ephemeris {
		round := func(v vec.V3) vec.V3 {
			return vec.V3{X: math.Round(v.X * 1e6), Y: math.Round(v.Y * 1e6), Z: math.Round(v.Z * 1e6)}.Scale(1e-6)
		}
		var samples []ephemeris.Sample
		for t := epoch.Add(-4 * time.Hour); t < epoch.Add(28*time.Hour); t = t.Add(time.Minute) {
			s := state.TwoBody(t)
			s.Position, s.Velocity = round(s.Position), round(s.Velocity)
			samples = append(samples, ephemeris.Sample{State: s})
		}
		return ephemeris.NewTable(samples)
	}
	// One follows the other by 20 m. That distance sways by twice the eccentricity, once in each of 15 revolutions.
	for eccentricity, want := range map[float64][2]int{1e-4: {1, 8}, 0.05: {14, 15}} {
		leader := orbit.Keplerian{SemiMajorAxis: 7000, Eccentricity: eccentricity, Inclination: 1}.State(epoch)
		follower := leader
		follower.Epoch = epoch.Add(2667 * time.Microsecond)
		found := screenAll([]ephemeris.Ephemeris{rounded(leader), rounded(follower)}, epoch, epoch.Add(24*time.Hour), 5)
		if len(found) < want[0] || len(found) > want[1] {
			t.Errorf("at an eccentricity of %g there are %d approaches, want %d to %d", eccentricity, len(found), want[0], want[1])
		}
	}
}

func TestErraticMotionIsReported(t *testing.T) {
	inMetres := &Object{Primary: true, Ephemeris: ephemeris.Func(func(t pipe.Time) (orbit.State, error) {
		state := orbit.Keplerian{SemiMajorAxis: 7000}.State(epoch).TwoBody(t)
		state.Velocity = state.Velocity.Scale(1000)
		return state, nil
	})}
	s := Search{From: epoch, To: epoch.Add(time.Hour), Objects: []*Object{inMetres}, Earth: orientation, Parallel: inTurn}
	_, err := s.Run(func([]Approach) error { return nil })
	if want := (Gap{epoch, ErrErratic}); err != nil || inMetres.Gap == nil || *inMetres.Gap != want {
		t.Errorf("got %v, %v; want %v", inMetres.Gap, err, want)
	}
}
