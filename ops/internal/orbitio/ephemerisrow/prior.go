package ephemerisrow

import (
	"errors"
	"fmt"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// PriorFlags is embedded in the options of a command that has --prior.
type PriorFlags struct {
	PriorSigma priorSigma `default:"10" placeholder:"KM" help:"How far off a prior without a covariance may be (default 10)."`
}

type priorSigma float64

// Validate is called by kong.
func (s priorSigma) Validate() error {
	if !(s >= 0.001 && s <= 1000) {
		return fmt.Errorf("it is in km, from 0.001 to 1000, not %g", s)
	}
	return nil
}

// EachPrior hands over the rows of --prior files whose status is ok. Each must name its object.
func EachPrior(paths []string, forces forceflags.Forces, take func(*Row, pipe.Place) error) error {
	forces = forces.OneAtmosphere()
	var reader *Reader
	open := func(schema pipe.Schema) (err error) {
		reader, err = NewReader(schema, forces, Options{})
		return err
	}
	each := func(row pipe.Row, stamp pipe.Stamp) error {
		r, err := reader.Read(row, stamp.Place)
		if err != nil || r.Initial.Status != orbitrow.OK {
			return err
		}
		if r.Initial.ObjectID == "" {
			return &pipe.DataError{Place: stamp.Place, Cause: errors.New("the orbit has no object_id")}
		}
		return take(r, stamp.Place)
	}
	for _, path := range paths {
		if err := input.EachRow(path, formats.Origin{}, open, each); err != nil {
			return err
		}
	}
	return nil
}

// Prior gives the row as an estimate to refine. An orbit row stays at its epoch. An element set is good only under
// its own theory, so SGP4 carries it to the time given, unless that is pipe.NoTime.
func (r *Row) Prior(m *estimate.Model, at pipe.Time, flags PriorFlags) (estimate.Estimate, error) {
	if o := &r.Initial; r.Set == nil && o.Covariance == nil {
		return m.Guess(o.State, o.Parameters, float64(flags.PriorSigma))
	} else if r.Set == nil {
		return m.Prior(o.State, o.Parameters, o.Covariance)
	}
	if at == pipe.NoTime {
		at = r.Initial.State.Epoch
	}
	state, err := r.At(at)
	if err != nil {
		return estimate.Estimate{}, err
	}
	// B* stands for Cd·A/m at SGP4's reference density, but a fit leaves other errors in it too.
	const mostDrag = 1
	var values parameter.Values
	drag := min(max(r.Set.Drag(), 0), mostDrag)
	values[m.Force.Parameters.Index(force.DragCoefficient)] = drag
	values[m.Force.Parameters.Index(force.RadiationCoefficient)] = tuning.RadiationPerDrag * drag
	return m.ElementSet(state, values, at.Sub(r.Initial.State.Epoch))
}
