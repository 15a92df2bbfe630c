package determine

import (
	"math"

	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// iodOperator turns each tracklet that its assembler hands over into an orbit row.
type iodOperator struct {
	*tracklet.Assembler
	method iod.Method
	solver *iod.Solver
	earth  *earthflags.Earth
	writer orbitrow.Writer
}

func (o *iodOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if err := o.Bind(inputs[0], "range", "azimuth", "elevation"); err != nil {
		return nil, err
	}
	return []pipe.Schema{pipe.NewSchema(o.writer.Columns()...)}, nil
}

func (o *iodOperator) solve(t *tracklet.Tracklet, out *pipe.Output) error {
	o.earth.Check(t.Last, out)
	out.Go("", func(out *pipe.Output) error {
		result := o.solver.Solve(o.method, t.Station, t.Detections)
		fit := orbitrow.Fit{Time: t.Last, Method: string(o.method), Detections: t.Count}
		fit.Used, fit.RMS = result.UsedCount(), result.RMS
		if result.Verdict == iod.Failed {
			if t.Provisional {
				return nil
			}
			fit.RMS = math.NaN()
		}
		orbit, batch := t.Orbit(&result), out.Next()
		o.writer.Append(batch, &orbit, fit)
		batch.EndRow(pipe.Stamp{Time: t.Last, Place: t.Place})
		return nil
	})
	return nil
}
