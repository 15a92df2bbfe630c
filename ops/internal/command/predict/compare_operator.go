package predict

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// errorColumns are the names of the values of an orbitError.
var errorColumns = [...]string{
	"radial", "along", "across", "distance", "velocity_error", "sigma_radial", "sigma_along", "sigma_across",
	"radial_in_sigmas", "along_in_sigmas", "across_in_sigmas", "distance_in_sigmas",
}

// orbitError is in km, km/s and sigmas. What is not known is NaN.
type orbitError [len(errorColumns)]float64

// compareOperator puts each row's error in the place of its state and covariance.
type compareOperator struct {
	references ephemerisrow.Trajectories
	only       *ephemerisrow.Trajectory // that of --object, or nil
	earth      *earthflags.Earth

	reader *orbitrow.Reader
	passed []int // the input's columns that are passed on
}

func (*compareOperator) Reopens() bool { return true }

func (c *compareOperator) Open(inputs []pipe.Schema) (_ []pipe.Schema, err error) {
	input := inputs[0]
	if input.Index("x") < 0 && input.Index("mean_motion") >= 0 {
		return nil, errors.New("compare takes states: give the element sets to propagate first")
	}
	if c.reader, err = orbitrow.NewPositionReader(input, c.earth.Orientation); err != nil {
		return nil, err
	}
	own := append([]string{"status", "reason"}, errorColumns[:]...)
	dropped := slices.Concat(own, orbitrow.StateColumns()[1:], []string{orbitrow.NoiseColumn})
	output := input
	c.passed, output.Columns = nil, nil
	for i, column := range input.Columns {
		if name := strings.ToLower(column.Name); !slices.Contains(dropped, name) && !strings.HasPrefix(name, "cov_") {
			c.passed, output.Columns = append(c.passed, i), append(output.Columns, column)
		}
	}
	output.Columns = append(output.Columns, pipe.NewSchema(own...).Columns...)
	return []pipe.Schema{output}, nil
}

func (c *compareOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		o, err := c.reader.Read(row, stamp.Place)
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			if err := out.Reject(row, fault); err != nil {
				return err
			}
			continue
		}
		values := c.compare(&o, out)
		next := out.Next()
		for _, column := range c.passed {
			next.Append(row.Cell(column))
		}
		next.AppendStrings(string(o.Status), o.Reason)
		for _, value := range values {
			next.AppendNumber(value)
		}
		next.EndRow(stamp)
	}
	return nil
}

// compare gives an orbit's error. It worsens the orbit's status where the reference is missing or in doubt.
func (c *compareOperator) compare(o *orbitrow.Orbit, out *pipe.Output) (unknown orbitError) {
	for i := range unknown {
		unknown[i] = math.NaN()
	}
	if o.Status == orbitrow.Failed {
		return unknown
	}
	name := ephemerisrow.NameOf(o)
	reference := c.referenceOf(name)
	if reference == nil {
		out.Warn(fmt.Sprintf("some objects are not in the reference, which starts with %s; "+
			"if it only names them otherwise, give --object", c.references.All[0].Name))
		o.Status, o.Reason = orbitrow.Failed, fmt.Sprintf("the reference lacks %s", name)
		return unknown
	}
	table, epoch := reference.Table(out.Warn), o.State.Epoch
	truth, err := table.At(epoch)
	if err != nil {
		out.Warn("the reference does not cover some epochs; those rows have the status failed")
		o.Status, o.Reason = orbitrow.Failed, "no reference: "+err.Error()
		return unknown
	}
	if doubt := table.Doubt(epoch); doubt != nil && o.Status != orbitrow.Poor {
		o.Status, o.Reason = orbitrow.Poor, "the reference is in doubt: "+doubt.Error()
	}
	c.earth.Check(epoch, out)
	return errorOf(o.State, truth, o.Covariance, table.Covariance(epoch))
}

// referenceOf gives nil for an object that the reference lacks. A lone object will do if either side names none.
func (c *compareOperator) referenceOf(name ephemerisrow.Name) *ephemerisrow.Trajectory {
	first := c.references.All[0]
	unnamed := first.Name == ephemerisrow.Name{} || name.ObjectID == "" && first.Name.ObjectID != ""
	switch {
	case c.only != nil:
		return c.only
	case len(c.references.All) == 1 && unnamed:
		return first
	}
	return c.references.Find(name)
}

// errorOf splits a state's error along the true one's axes. Its covariance is the sum of those that are not nil.
// distance_in_sigmas is the Mahalanobis distance of the position.
func errorOf(state, truth orbit.State, covariances ...*estimate.Covariance) orbitError {
	radial, across := truth.Position.Unit(), truth.Position.Cross(truth.Velocity).Unit()
	var axes, spread vec.M6
	for i, axis := range [...]vec.V3{radial, across.Cross(radial), across} {
		axes[i] = vec.Join(axis, vec.V3{})
		spread[3+i][3+i] = 1 // the velocity takes no part
	}
	for _, c := range covariances {
		if c != nil {
			spread.Accumulate(1, new(axes.Sandwich(&c.State)))
		}
	}
	miss := axes.Apply(new(vec.Join(state.Position.Sub(truth.Position), vec.V3{})))
	km := func(x float64) float64 { return detectionrow.Round(x, 7) }
	ratio := func(x float64) float64 { return detectionrow.Round(x, 3) }
	var sigma [3]float64
	for i := range sigma {
		if sigma[i] = math.Sqrt(spread[i][i]); sigma[i] == 0 {
			sigma[i] = math.NaN()
		}
	}
	return orbitError{
		km(miss[0]), km(miss[1]), km(miss[2]), km(state.Position.Sub(truth.Position).Norm()),
		detectionrow.Round(state.Velocity.Sub(truth.Velocity).Norm(), 10), km(sigma[0]), km(sigma[1]), km(sigma[2]),
		ratio(miss[0] / sigma[0]), ratio(miss[1] / sigma[1]), ratio(miss[2] / sigma[2]),
		ratio(math.Sqrt(spread.Mahalanobis(&miss))),
	}
}
