package predict

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// propagateOperator hands rows to the worker pool. Each task takes a copy of it, as Open may be called again meanwhile.
type propagateOperator struct {
	schedule schedule
	earth    *earthflags.Earth
	forces   forceflags.Forces
	frame    earth.Frame

	reader          *ephemerisrow.Reader
	layout          rowLayout
	dropsCovariance bool
}

// propagateRow is one input row on its way to a task.
type propagateRow struct {
	ephemeris *ephemerisrow.Row
	row       pipe.Row
	stamp     pipe.Stamp
}

func (*propagateOperator) Reopens() bool { return true }

func (p *propagateOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	options := ephemerisrow.Options{Covariance: true}
	if p.schedule.from == pipe.NoTime {
		options.Keep = 1 // the times only ever lead away from the epoch
	}
	var err error
	if p.reader, err = ephemerisrow.NewReader(inputs[0], p.forces, options); err != nil {
		return nil, err
	}
	groups := columnGroups(inputs[0], p.reader.Orbits, &p.forces)
	p.layout = newRowLayout(inputs[0], groups, p.schedule.step != 0)
	p.dropsCovariance = !groups[covarianceGroup].wanted && slices.ContainsFunc(inputs[0].Names(), func(name string) bool {
		return slices.Contains(orbitrow.CovarianceColumns(), strings.ToLower(name))
	})
	return []pipe.Schema{p.layout.schema}, nil
}

// Advance drops time marks where the timestamp changes, since they would no longer be true.
func (p *propagateOperator) Advance(mark pipe.Mark, out *pipe.Output) error {
	if !p.layout.retimed || p.layout.schema.Relation {
		out.Mark(mark)
	}
	return nil
}

func (p *propagateOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if p.dropsCovariance {
		out.Warn("the covariance is left out: it is carried only for orbit rows with all 21 columns from cov_x_x to " +
			"cov_vz_vz")
	}
	// One state of an element set is too little work for a task of its own.
	perTask := 1
	if p.reader.Orbits == nil && p.schedule.step == 0 {
		perTask = 256
	}
	var objects []propagateRow
	err := p.reader.Each(batch, out, func(e *ephemerisrow.Row, c *cells.Reader, stamp pipe.Stamp) {
		if epoch := e.Initial.State.Epoch; epoch != pipe.NoTime && !p.schedule.writable(epoch) {
			column, _ := c.Schema.Find("epoch")
			c.Failf(column, "--for leads from %s beyond the dates that can be written", epoch)
			return
		}
		if p.schedule.admits(e, c) {
			objects = append(objects, propagateRow{e, c.Row.Clone(), stamp})
		}
	})
	task := *p
	for some := range slices.Chunk(objects, perTask) {
		out.Go("", func(out *pipe.Output) error {
			defer clear(some) // frees the integrators' steps while the rest of the batch is still at work
			for _, o := range some {
				if err := task.propagate(o, out); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// propagate writes one object's rows. Consecutive times without a state get one failed row.
func (p *propagateOperator) propagate(o propagateRow, out *pipe.Output) error {
	writer := orbitrow.Writer{Earth: p.earth.Orientation, Frame: p.frame}
	epoch := o.ephemeris.Initial.State.Epoch
	_, last := p.schedule.bounds(epoch)
	if o.ephemeris.Initial.Status == orbitrow.Failed {
		failed := o.ephemeris.Orbit(last)
		p.layout.write(out.Next(), &writer, &failed, o.row, o.stamp)
		return nil
	}
	if o.ephemeris.Set != nil && slices.Contains(p.forces.Given[:], true) {
		out.Warn("element sets go by SGP4, which has its own forces: --drag and --radiation do not apply to them")
	}
	p.earth.Check(epoch, out)
	reached, failing := epoch, false
	for t := range p.schedule.times(epoch) {
		if err := o.ephemeris.Approach(reached, t, out.Err); err != nil {
			return err
		}
		at := o.ephemeris.Orbit(t)
		failed := at.Status == orbitrow.Failed
		if !failed || !failing {
			p.layout.write(out.Next(), &writer, &at, o.row, o.stamp)
		}
		if !failed {
			p.earth.Check(t, out)
		} else if t > epoch == (last > t) {
			break // the remaining times are even further from the epoch
		}
		reached, failing = t, failed
	}
	return nil
}
