package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/pipe"
)

// prior is an orbit row or an element set of --prior.
type prior = *ephemerisrow.Row

// readPriors gives each object's newest ok row, in the order in which the objects first appear.
func readPriors(paths []string, forces forceflags.Forces) ([]prior, error) {
	var newest ephemerisrow.Newest[prior]
	err := ephemerisrow.EachPrior(paths, forces, func(p prior, place pipe.Place) error {
		if !storable(p.Initial.ObjectID) || p.Set != nil && !storable(p.Set.Name) {
			return &pipe.DataError{Place: place, Cause: errNotStorable}
		}
		newest.Add(p.Initial.ObjectID, p)
		return nil
	})
	return newest.Rows, err
}

// seed gives the catalogue the priors. Element sets are carried to a time, unless that is pipe.NoTime.
func (g *ingester) seed(at pipe.Time, out *pipe.Output) error {
	var seeds []catalog.Seed
	var first error
	for _, p := range g.priors {
		s := catalog.Seed{ObjectID: p.Initial.ObjectID}
		if p.Set != nil {
			s.Name = p.Set.Name
		}
		var err error
		if at.Sub(p.Initial.State.Epoch).Abs() > correlate.LongestGap && at != pipe.NoTime {
			err = errors.New("its epoch is more than 30 days from the first tracklet")
		} else if s.Estimate, err = p.Prior(&g.model.Model, at, g.rough); err == nil {
			seeds = append(seeds, s)
			continue
		}
		first = cmp.Or(first, fmt.Errorf("object %s: %w", s.ObjectID, err))
	}
	if first != nil {
		out.Warn(fmt.Sprintf("--prior: %d of %d objects are left out; the first is %v",
			len(g.priors)-len(seeds), len(g.priors), first))
	}
	taken, err := g.keeper.Seed(seeds)
	if len(taken) > 0 {
		out.Warn(fmt.Sprintf("--prior: %d objects are left out, as the catalogue has given their ids to objects of its "+
			"own; the first is %s", len(taken), taken[0]))
	}
	return err
}
