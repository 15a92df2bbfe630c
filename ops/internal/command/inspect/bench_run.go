package inspect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/metrics"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// plays is how many times a run replays the pass.
const plays = 3

// try replays the pass at one rate, with the same flags that a user would give.
func (e *experiment) try(ctx context.Context, rate int) (result, error) {
	run := result{number: len(e.runs), rate: rate, speed: e.Speed}
	sites, pass := filepath.Join(e.folder, "stations.csv"), filepath.Join(e.folder, "pass.csv")
	orbits, stem := filepath.Join(e.folder, "orbits.csv"), filepath.Join(e.folder, "run")
	if e.Out != "" {
		stem = filepath.Join(e.Out, fmt.Sprintf("run-%02d", run.number))
	}
	if err := os.WriteFile(sites, []byte(stationTable), 0o666); err != nil {
		return run, err
	}
	if err := writePass(pass, sites, rate); err != nil {
		return run, err
	}
	stages := e.Chain
	if len(stages) == 0 {
		stages = []string{"iod", "--stations", sites, "--until", "id-change"}
	}
	const samplesPerPass = 100
	every := max(time.Millisecond, time.Duration(passSeconds/e.Speed/samplesPerPass*float64(time.Second)))
	err := e.execute(ctx, slices.Concat(
		[]string{"source", pass, "--replay", "--speed", fmt.Sprint(e.Speed), "--repeat", strconv.Itoa(plays), "then"},
		stages,
		[]string{"then", "sink", orbits, "--metrics", stem + ".csv", "--metrics-every", fmt.Sprint(every.Seconds())}))
	if err != nil {
		return run, err
	}
	if err := run.readDelays(stem + ".csv"); err != nil {
		return run, err
	}
	if err := run.compareOrbit(orbits); err != nil {
		return run, err
	}
	run.judge(e.Limit.Seconds())
	if e.Out == "" {
		return run, nil
	}
	title := fmt.Sprintf("Run %d: %.0f detections per wall-clock second, clock × %g",
		run.number, float64(rate)*e.Speed, e.Speed)
	return run, e.execute(ctx, []string{"plot", "--view", "metrics", "--title", title, "--", stem + ".png", stem + ".csv"})
}

func (e *experiment) execute(ctx context.Context, args []string) error {
	chain, err := e.env.Parse(args)
	if err == nil {
		_, err = chain.Run(ctx, e.env)
	}
	return err
}

// readDelays takes from a file of metrics the delays of the last operator that gives orbits.
func (r *result) readDelays(path string) error {
	samples, _, err := input.ReadTable[struct {
		Metric   string        `csv:"metric"`
		Operator string        `csv:"operator"`
		Value    *input.Number `csv:"value,omitempty"`
	}](path, nil)
	if err != nil {
		return err
	}
	last, byOperator := "", map[string][]float64{}
	for _, s := range samples {
		if s.Metric == metrics.IODDelay && s.Value != nil {
			if byOperator[s.Operator] == nil {
				last = s.Operator
			}
			byOperator[s.Operator] = append(byOperator[s.Operator], float64(*s.Value))
		}
	}
	r.delays = byOperator[last]
	if len(r.delays) != plays {
		return fmt.Errorf("the chain gave %d orbits for %d passes, so there is no delay to measure", len(r.delays), plays)
	}
	return nil
}

// compareOrbit measures how far the first orbit is from the truth, if the chain's output has orbits.
func (r *result) compareOrbit(path string) error {
	orientation := earth.NewOrientation(earth.EmbeddedEOP())
	truth, _, err := envisat(orientation)
	if err != nil {
		return err
	}
	r.miss = math.NaN()
	var reader *orbitrow.Reader
	enough := errors.New("the rest of the file is not needed")
	err = input.EachRow(path, formats.Origin{}, func(schema pipe.Schema) (err error) {
		if reader, err = orbitrow.NewReader(schema, orientation); err != nil {
			return enough
		}
		return nil
	}, func(row pipe.Row, stamp pipe.Stamp) error {
		found, err := reader.Read(row, stamp.Place)
		if err != nil || found.Status == orbitrow.Provisional {
			return err
		}
		r.badOrbit = found.Status != orbitrow.OK
		if r.badOrbit {
			return enough
		}
		state, err := truth.At(found.State.Epoch)
		r.miss = 1e3 * state.Position.Sub(found.State.Position).Norm()
		return errors.Join(err, enough)
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
