package predict

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/elementrow"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// tleOperator hands each orbit to the worker pool.
type tleOperator struct {
	span                 time.Duration
	epoch                pipe.Time // NoTime for each orbit's own
	id, name, designator string
	earth                *earthflags.Earth
	forces               forceflags.Forces

	reader *ephemerisrow.Reader
}

func (*tleOperator) Reopens() bool { return true }

func (p *tleOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if inputs[0].Relation {
		return nil, errors.New("tle cannot take back an element set, so it takes no rows with op and op_time")
	}
	var err error
	if p.reader, err = ephemerisrow.NewReader(inputs[0], p.forces, ephemerisrow.Options{}); err != nil {
		return nil, err
	}
	columns := append(elementrow.Columns(), "mean_motion_dot", "fit_rms", "fit_max", "status", "reason")
	return []pipe.Schema{pipe.NewSchema(columns...)}, nil
}

// Advance drops time marks, since an epoch lies before the time of its row.
func (*tleOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (p *tleOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	err := p.reader.Each(batch, out, func(e *ephemerisrow.Row, c *cells.Reader, stamp pipe.Stamp) {
		set := p.identify(c, e)
		out.Go("", func(out *pipe.Output) error { return p.write(set, e, stamp.Place, out) })
	})
	return cmp.Or(err, out.Err())
}

// identify gives a set that has only its object's names.
func (p *tleOperator) identify(c *cells.Reader, e *ephemerisrow.Row) elementrow.Set {
	set := elementrow.Set{
		ObjectID:   cmp.Or(p.id, e.Initial.ObjectID),
		Name:       cmp.Or(p.name, c.Text(c.Schema.Index("object_name"))),
		Designator: cmp.Or(p.designator, c.Text(c.Schema.Index("international_designator"))),
	}
	if set.ObjectID == "" && set.Name == "" && e.Initial.TrackletID != "" {
		set.Name = "tracklet " + e.Initial.TrackletID
	}
	return set
}

// write fits one orbit. A fit that fails gives a warning, and the run goes on.
func (p *tleOperator) write(set elementrow.Set, e *ephemerisrow.Row, place pipe.Place, out *pipe.Output) error {
	epoch := p.epoch
	if epoch == pipe.NoTime {
		epoch = e.Initial.State.Epoch
	}
	if err := e.Approach(e.Initial.State.Epoch, epoch, out.Err); err != nil {
		return err
	}
	result, err := fitElementSet(e, p.earth.Orientation, epoch, p.span)
	if err != nil {
		out.Warn(fmt.Sprintf("%s: no element set is written: %v", place, err))
		return nil
	}
	p.earth.Check(epoch, out)
	status, reason := e.Initial.Status, ""
	if result.doubt != nil {
		status, reason = orbitrow.Poor, result.doubt.Error()
		out.Warn(fmt.Sprintf("%s: the element set is poor: %s", place, reason))
	}
	set.Elements = result.Elements
	fitted, err := sgp4.New(set.Elements)
	if err != nil {
		return err
	}
	batch := out.Next()
	set.Append(batch)
	batch.AppendNumber(detectionrow.Round(fitted.MeanMotionDot(), 8))
	batch.AppendNumber(detectionrow.Round(result.RMS, 3))
	batch.AppendNumber(detectionrow.Round(result.Worst, 3))
	batch.AppendString(string(status))
	batch.AppendString(reason)
	batch.EndRow(pipe.Stamp{Time: set.Epoch, Place: place})
	return nil
}
