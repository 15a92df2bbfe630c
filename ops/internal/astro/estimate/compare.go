package estimate

import (
	"cmp"
	"math"
)

// Compare tests whether an independent estimate may be of the same object: track-to-track association, in the elements
// and the parameters. ChiSquare has a degree of freedom for each of those that both have measured.
func (f *Forecast) Compare(other *Estimate) (Match, error) {
	state, err := other.State()
	if f.err != nil || err != nil {
		return Match{}, cmp.Or(f.err, err)
	}
	lead, err := f.path.lead(other.Epoch, state.Position, 0)
	if err != nil {
		return Match{}, err
	}
	l, err := f.leg(other.Epoch, lead)
	if err != nil {
		return Match{}, err
	}
	sum, seen := l.predict(&f.from, other.Epoch, f.from.Noise), *other
	if seen.Retrograde != sum.Retrograde {
		if seen, err = seen.turnedOver(); err != nil {
			return Match{}, err
		}
	}
	sum.inflate(&seen.Root)
	seen.Mean[longitude] = nearestTurn(seen.Mean[longitude], sum.Mean[longitude]+lead*sum.Mean[motion])
	match := Match{Lead: lead}
	whitened := sum.Root.solveTransposed(seen.Mean.plus(-1, &sum.Mean))
	for i, row := range sum.Root.rows() {
		match.ChiSquare += square(whitened[i])
		match.Cost += square(whitened[i]) + math.Log(square(row[i]))
	}
	return match, nil
}

// turnedOver gives the estimate in retrograde elements if it has prograde ones, or the reverse.
func (e *Estimate) turnedOver() (Estimate, error) {
	state, err := e.State()
	if err != nil {
		return Estimate{}, err
	}
	elements, err := state.Equinoctial(!e.Retrograde)
	byOwn, _, ownErr := elementsOf(&e.Mean, e.Retrograde).Jacobians()
	_, byState, otherErr := elements.Jacobians()
	turned := Estimate{Epoch: e.Epoch, Retrograde: elements.Retrograde, Parameters: e.Parameters, Noise: e.Noise}
	turned.Mean, turned.Root.size = join(elements.Elements, *e.Mean.parameters()), e.size()
	for _, row := range e.Root.rows() {
		turned.Root.addRow(join(byState.Apply(new(byOwn.Apply(row.six()))), *row.parameters()))
	}
	return turned, cmp.Or(err, ownErr, otherErr)
}
