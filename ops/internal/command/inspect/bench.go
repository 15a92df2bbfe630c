package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Bench is the bench command.
var Bench = stage.Command{
	Name:    "bench",
	Summary: "Find the highest rate of detections that iod, or a chain of your own, keeps up with.",
	Help: "Each run replays Envisat's pass over the station TIRA three times, sampled at one rate. The rate doubles " +
		"until the delay from a tracklet's completion to its orbit (L_IOD) passes the limit or grows from pass to pass, " +
		"and is then bisected. The result is a row for each run. Rates are in detections per second of the pass, and " +
		"wall_rate is per wall-clock second. At --speed 1, each run takes 41 minutes. --out also keeps each run's " +
		"metrics, and its plot of queue load and lag.",
	Examples: []stage.Example{
		{About: "A short search", Shell: "orbpipe bench --speed 20000 --max-rate 2"},
		{About: "The same for a chain of your own", Shell: "orbpipe bench --speed 20000 --max-rate 2 " +
			"filter 'elevation > 5' then iod --stations testdata/examples/stations.csv"},
	},
	TakesChain: true,
	New:        func() stage.Stage { return new(benchOptions) },
}

type benchOptions struct {
	Speed float64 `default:"1000" placeholder:"X" help:"Run the clock X times as fast (default: 1000)."`

	Limit stage.Duration `default:"3s" placeholder:"D" help:"The longest wall-clock L_IOD that passes (default: 3s)."`

	Rate    int    `default:"1" placeholder:"N" help:"The first rate to try (default: 1)."`
	MaxRate int    `default:"1024" placeholder:"N" help:"The highest rate to try (default: 1024; at most 1200)."`
	Out     string `placeholder:"DIR" help:"Also write the table, metrics and plots to this folder."`

	Chain []string `arg:"" optional:"" passthrough:"partial" help:"Stages to measure, joined by then (default: iod)."`
}

// mostRate keeps a pass under the number of detections at which iod cuts a tracklet.
const mostRate = 1200

func (o *benchOptions) Build(plan *stage.Plan) error {
	switch {
	case !(o.Speed > 0) || math.IsInf(o.Speed, 0) || o.Limit.Duration <= 0:
		return pipe.Usagef("--speed and --limit must be above zero")
	case o.Rate < 1 || o.MaxRate < o.Rate || o.MaxRate > mostRate:
		return pipe.Usagef("--rate and --max-rate must be from 1 to %d, in that order", mostRate)
	}
	return plan.Source(&experiment{benchOptions: o, env: plan.Env}, formats.ReadOptions{})
}

// experiment is a source of one row for each run of the search.
type experiment struct {
	*benchOptions
	env    stage.Env
	folder string // for the generated input
	runs   []result
}

func (*experiment) Traits() pipe.Traits { return pipe.Traits{Live: true, Stoppable: true} }

func (e *experiment) Run(ctx context.Context, feed *pipe.Feed) (err error) {
	if e.folder, err = os.MkdirTemp("", "orbpipe-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(e.folder)) }()
	if e.Out != "" {
		if err := os.MkdirAll(e.Out, 0o777); err != nil {
			return err
		}
	}
	if err := feed.Open(tableSchema(), pipe.Place{File: "bench"}); err != nil {
		return err
	}
	best, err := search(e.Rate, e.MaxRate, func(rate int) (bool, error) {
		run, err := e.try(ctx, rate)
		if err != nil {
			return false, err
		}
		e.runs = append(e.runs, run)
		batch, err := encodeResults(run)
		if err != nil {
			return false, err
		}
		return run.verdict == kept, errors.Join(feed.Send(batch), e.saveTable())
	})
	if err != nil {
		return err
	}
	if err := feed.Commit(); err != nil { // so that the conclusion follows the table
		return err
	}
	_, err = fmt.Fprintln(os.Stderr, e.conclusion(best))
	return err
}

// search doubles the rate until one fails, and then bisects. It gives the highest that passed, or 0.
func search(first, most int, passes func(rate int) (bool, error)) (int, error) {
	passed, failed := 0, most+1
	for rate := first; failed-passed > 1; {
		ok, err := passes(rate)
		if err != nil {
			return 0, err
		}
		if ok {
			passed = rate
		} else {
			failed = rate
		}
		rate = (passed + failed) / 2
		if failed > most {
			rate = min(2*passed, most)
		}
	}
	return passed, nil
}

func (e *experiment) conclusion(best int) string {
	text := "No rate was sustained."
	if i := slices.IndexFunc(e.runs, func(r result) bool { return r.rate == best }); i >= 0 {
		longest := time.Duration(slices.Max(e.runs[i].delays) * float64(time.Second))
		text = fmt.Sprintf("Sustained %.0f detections per wall-clock second, with L_IOD at most %v.",
			float64(best)*e.Speed, longest.Round(100*time.Microsecond))
	}
	if best == e.MaxRate {
		text += " That is the highest rate tried: raise --max-rate or --speed to find the limit."
	}
	if e.Speed != 1 {
		text += fmt.Sprintf(" The clock ran at %g times its speed, so each pass took %.3g s.", e.Speed, passSeconds/e.Speed)
	}
	return text
}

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
