package ephemeris

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/pipe"
)

// Sample is one row of a table.
type Sample struct {
	// State has a velocity of NaN where only the position is known.
	orbit.State
	// Covariance and Doubt may be nil.
	Covariance *estimate.Covariance
	Doubt      error
	// Row is the caller's own number for the sample.
	Row int
}

func (s *Sample) hasVelocity() bool { return !math.IsNaN(s.Velocity.X) }

const (
	// An interpolated position is doubted if it may be off by more than goodError and a tenth of its sigma, and is
	// withheld beyond worstError. Both are in km.
	goodError, worstError = 1e-3, 10
	// widestArc is the angle in radians beyond which two samples have a gap between them.
	widestArc = 2
	// sameVelocity is the difference in km/s below which two samples of one instant have no burn between them.
	sameVelocity = 1e-6
)

// Table is the ephemeris that interpolates between samples. It has no state before the first, after the last or in a gap.
type Table struct {
	// samples are in order of time. Two share an instant only at a burn, whose two sides they are.
	samples []Sample
	// withCovariance are the positions of those that have one.
	withCovariance []int
	// Conflicts counts the samples that gave way to a later one with the same time and another position.
	Conflicts int

	outside error
	recent  piece
}

// NewTable takes over samples in any order. Of those for one instant the last counts, unless they differ only in
// velocity: the first is then before a burn, and the last after it.
func NewTable(samples []Sample) *Table {
	slices.SortStableFunc(samples, func(a, b Sample) int { return cmp.Compare(a.Epoch, b.Epoch) })
	t := &Table{samples: samples[:0], outside: errors.New("the ephemeris has no state"), recent: piece{first: -1}}
	for len(samples) > 0 {
		count := 1
		for count < len(samples) && samples[count].Epoch == samples[0].Epoch {
			count++
		}
		first, last := samples[0], samples[count-1]
		if first.Position.Sub(last.Position).Norm() > goodError {
			t.Conflicts++
		} else if first.Velocity.Sub(last.Velocity).Norm() > sameVelocity {
			t.samples = append(t.samples, first)
		}
		t.samples, samples = append(t.samples, last), samples[count:]
	}
	for i := range t.samples {
		if t.samples[i].Covariance != nil && t.samples[i].hasVelocity() {
			t.withCovariance = append(t.withCovariance, i)
		}
	}
	if first, last := t.Span(); first != pipe.NoTime {
		t.outside = fmt.Errorf("the time is outside the ephemeris, which runs from %s to %s", first, last)
	}
	return t
}

// Span gives the first and the last time, or NoTime if there are no samples.
func (t *Table) Span() (first, last pipe.Time) {
	if len(t.samples) == 0 {
		return pipe.NoTime, pipe.NoTime
	}
	return t.samples[0].Epoch, t.samples[len(t.samples)-1].Epoch
}

// Continuous tells whether any two samples are near enough to interpolate between.
func (t *Table) Continuous() bool {
	for i := range t.samples {
		if t.joined(i) {
			return true
		}
	}
	return false
}

// before gives the position of the last sample that is not after a time, or −1.
func (t *Table) before(at pipe.Time) int {
	if i := t.recent.first; i >= 0 && t.samples[i].Epoch <= at && at < t.samples[i+1].Epoch {
		return i
	}
	return sort.Search(len(t.samples), func(i int) bool { return t.samples[i].Epoch > at }) - 1
}

// After gives the time of the first sample that is later than a time, or Forever.
func (t *Table) After(at pipe.Time) pipe.Time {
	if i := t.before(at) + 1; i < len(t.samples) {
		return t.samples[i].Epoch
	}
	return pipe.Forever
}

// Row gives that of the last sample that is not after a time, or else of the first. The table must not be empty.
func (t *Table) Row(at pipe.Time) int { return t.samples[max(t.before(at), 0)].Row }

// find gives the sample that has the whole state at a time, or else the piece that does.
func (t *Table) find(at pipe.Time) (*Sample, *piece, error) {
	i := t.before(at)
	exact := i >= 0 && t.samples[i].Epoch == at
	switch {
	case exact && t.samples[i].hasVelocity():
		return &t.samples[i], nil, nil
	case exact && !t.joined(i) && t.joined(i-1):
		i--
	case exact && !t.joined(i):
		return nil, nil, errors.New("the ephemeris has a lone position there, which gives no velocity")
	case i < 0 || i == len(t.samples)-1:
		return nil, nil, t.outside
	}
	if t.recent.first != i {
		t.recent = t.fit(i)
	}
	return nil, &t.recent, t.recent.fault
}

// joined tells whether the samples i and i+1 exist, and have neither a gap nor a burn between them.
func (t *Table) joined(i int) bool {
	if i < 0 || i+1 >= len(t.samples) {
		return false
	}
	a, b := &t.samples[i], &t.samples[i+1]
	return a.Epoch != b.Epoch && b.Epoch.Sub(a.Epoch).Seconds()*max(a.turnRate(), b.turnRate()) <= widestArc
}

// turnRate is about the angular rate of the motion there, in rad/s.
func (s *Sample) turnRate() float64 {
	distance := s.Position.Norm()
	return math.Sqrt(orbit.Mu/distance) / distance
}

// At implements Ephemeris.
func (t *Table) At(at pipe.Time) (orbit.State, error) {
	sample, p, err := t.find(at)
	switch {
	case err != nil:
		return orbit.State{}, err
	case sample != nil:
		return sample.State, nil
	}
	return p.at(at), nil
}

// Doubt implements Ephemeris. It is that of the samples on either side, or else of the interpolation.
func (t *Table) Doubt(at pipe.Time) error {
	sample, p, err := t.find(at)
	switch {
	case err != nil:
		return nil
	case sample != nil:
		return sample.Doubt
	}
	a, b := &t.samples[p.first], &t.samples[p.first+1]
	if doubt := cmp.Or(a.Doubt, b.Doubt); doubt != nil || p.error <= goodError {
		return doubt
	}
	if c := t.Covariance(at); c != nil && p.error <= c.PositionSigma()/10 {
		return nil
	}
	return fmt.Errorf("interpolation from %s to %s may be off by %.0f m: the rows are far apart or not smooth",
		a.Epoch, b.Epoch, 1000*p.error)
}
