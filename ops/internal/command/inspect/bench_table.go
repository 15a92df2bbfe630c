package inspect

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

type verdict string

const (
	kept     verdict = "ok"
	tooLate  verdict = "over the limit"
	growing  verdict = "growing"
	badOrbit verdict = "bad orbit"
)

// result is one row of the table.
type result struct {
	number, rate int
	speed        float64
	delays       []float64 // L_IOD of each pass, in wall-clock seconds
	miss         float64   // of the first orbit, in m; NaN if the chain's output has none
	badOrbit     bool
	verdict      verdict
}

// judge calls a delay growing if, from the first pass to the last, it gains over a tenth of a
// pass's duration: that is a chain 5% too slow. Less than 20 ms is the scheduler's noise.
func (r *result) judge(limit float64) {
	switch growth := r.delays[len(r.delays)-1] - r.delays[0]; {
	case r.badOrbit:
		r.verdict = badOrbit
	case slices.Max(r.delays) > limit:
		r.verdict = tooLate
	case growth > max(0.02, 0.1*passSeconds/r.speed):
		r.verdict = growing
	default:
		r.verdict = kept
	}
}

func tableSchema() pipe.Schema {
	return pipe.NewSchema("run", "rate", "speed", "wall_rate", "l_iod_0", "l_iod_1", "l_iod_2", "error_m", "verdict")
}

func (r *result) appendTo(batch *pipe.Batch) {
	counts := []float64{float64(r.number), float64(r.rate), r.speed, float64(r.rate) * r.speed}
	for _, value := range slices.Concat(counts, r.delays, []float64{math.Round(r.miss*100) / 100}) {
		batch.AppendNumber(value)
	}
	batch.AppendString(string(r.verdict))
	batch.EndRow(pipe.Stamp{Time: pipe.NoTime})
}

// saveTable writes the runs so far, so that an interrupted search leaves its results.
func (e *experiment) saveTable() error {
	if e.Out == "" {
		return nil
	}
	sink, err := output.NewFile(filepath.Join(e.Out, "table.csv"), formats.WriteOptions{})
	if err != nil {
		return err
	}
	var batch pipe.Batch
	for _, run := range e.runs {
		run.appendTo(&batch)
	}
	if err = sink.Open(tableSchema()); err == nil {
		err = sink.Write(&batch)
	}
	return cmp.Or(err, sink.Close(err))
}
