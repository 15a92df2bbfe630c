package inspect

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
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

// result is what one run measured.
type result struct {
	number, rate int
	speed        float64
	delays       []float64 // L_IOD of each pass, in wall-clock seconds
	miss         float64   // of the first orbit, in m; NaN if the chain's output has none
	badOrbit     bool
	verdict      verdict
}

// judge sets the verdict. The delay is growing if, from the first pass to the last, it gains over a tenth of a
// pass's duration, as it does in a chain that is 5% too slow. A gain under 20 ms is the scheduler's noise.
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

// tableRow is how a result is written.
type tableRow struct {
	Run      input.Count  `csv:"run"`
	Rate     input.Count  `csv:"rate"`
	Speed    input.Number `csv:"speed"`
	WallRate input.Number `csv:"wall_rate"`
	Delay0   input.Number `csv:"l_iod_0"`
	Delay1   input.Number `csv:"l_iod_1"`
	Delay2   input.Number `csv:"l_iod_2"`
	Miss     input.Number `csv:"error_m"`
	Verdict  verdict      `csv:"verdict"`
}

func tableSchema() pipe.Schema { return pipe.NewSchema(input.Columns[tableRow]()...) }

func encodeResults(results ...result) (*pipe.Batch, error) {
	rows := make([]tableRow, len(results))
	for i, r := range results {
		rows[i] = tableRow{
			Run: input.Count(r.number), Rate: input.Count(r.rate), Verdict: r.verdict,
			Speed: input.Number(r.speed), WallRate: input.Number(float64(r.rate) * r.speed),
			Delay0: input.Number(r.delays[0]), Delay1: input.Number(r.delays[1]), Delay2: input.Number(r.delays[2]),
			Miss: input.Number(math.Round(r.miss*100) / 100),
		}
	}
	return input.Encode(rows...)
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
	batch, err := encodeResults(e.runs...)
	if err == nil {
		err = sink.Open(tableSchema())
	}
	if err == nil {
		err = sink.Write(batch)
	}
	return cmp.Or(err, sink.Close(err))
}
