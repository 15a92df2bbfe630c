package predict

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"orbpipe/ops/internal/orbitio/approachrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/riskrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Risk gives each close approach its probability of collision.
var Risk = stage.Command{
	Name:    "risk",
	Summary: "Give each close approach its probability of collision.",
	Help: "It takes the rows of screen, or CCSDS conjunction data messages. probability_2d is the usual short-encounter " +
		"integral. probability also holds for slow encounters and long covariances. Trust it only if status is ok. " +
		"Without both covariances there is only max_probability, the most that any covariance could give.",
	Examples: []stage.Example{
		{About: "The probability of a conjunction data message",
			Shell: "orbpipe risk testdata/examples/approach.cdm then project 'probability, probability_2d, status'"},
		{About: "Check it by Monte Carlo, for a hard body of 50 m",
			Shell: "orbpipe risk --radius 0.05 --method monte-carlo --samples 20000 testdata/examples/approach.cdm"},
	},
	New: func() stage.Stage { return new(riskOptions) },
}

type riskOptions struct {
	Radius  *float64 `placeholder:"KM" help:"Both objects' radii together (default: the row's radius, or their sizes)."`
	Method  string   `enum:"3d,2d,monte-carlo" default:"3d" help:"How to find probability: 3d, 2d or monte-carlo."`
	Samples *int     `placeholder:"N" help:"The pairs of orbits that monte-carlo draws (default 1000000)."`
	Seed    *uint64  `placeholder:"N" help:"The seed of monte-carlo (default 1)."`

	Earth earthflags.Flags `embed:""`
	stage.Input
}

var riskMethods = map[string]riskrow.Method{"3d": riskrow.Hall, "2d": riskrow.Foster, "monte-carlo": riskrow.MonteCarlo}

func (o *riskOptions) Build(plan *stage.Plan) (err error) {
	r := &riskOperator{radius: o.Radius, options: riskrow.Options{Method: riskMethods[o.Method], Samples: 1e6, Seed: 1}}
	if o.Samples != nil {
		r.options.Samples = *o.Samples
	}
	if o.Seed != nil {
		r.options.Seed = *o.Seed
	}
	switch {
	case o.Radius != nil && riskrow.CheckRadius(*o.Radius) != nil:
		return pipe.Usagef("--radius: %v", riskrow.CheckRadius(*o.Radius))
	case r.options.Method != riskrow.MonteCarlo && (o.Samples != nil || o.Seed != nil):
		return pipe.Usagef("--samples and --seed go with --method monte-carlo")
	case r.options.Samples < 1:
		return pipe.Usagef("--samples must be at least 1")
	}
	if r.earth, err = o.Earth.Earth(); err != nil {
		return err
	}
	return plan.Then(o.Input, r)
}

// riskOperator puts the columns of a risk after an approach's summary, and passes the others on.
type riskOperator struct {
	radius  *float64
	options riskrow.Options
	earth   *earthflags.Earth
	layout  *riskLayout
}

// riskLayout belongs to one schema, so that tasks can outlast it.
type riskLayout struct {
	reader        *riskrow.Reader
	before, after [][2]int // the runs of the input's columns that are passed on
}

func (*riskOperator) Reopens() bool { return true }

func (r *riskOperator) Open(inputs []pipe.Schema) (_ []pipe.Schema, err error) {
	input, l := inputs[0], new(riskLayout)
	if l.reader, err = riskrow.NewReader(input, r.earth.Orientation); err != nil {
		return nil, err
	}
	own, summary := riskrow.Columns(), approachrow.SummaryColumns()
	var first, last []pipe.Column
	for i, column := range input.Columns {
		switch name := strings.ToLower(column.Name); {
		case slices.Contains(own, name):
		case slices.Contains(summary, name):
			l.before, first = extended(l.before, i), append(first, column)
		default:
			l.after, last = extended(l.after, i), append(last, column)
		}
	}
	r.layout, input.Columns = l, slices.Concat(first, pipe.NewSchema(own...).Columns, last)
	return []pipe.Schema{input}, nil
}

// extended adds a column to runs of columns.
func extended(runs [][2]int, column int) [][2]int {
	if n := len(runs); n > 0 && runs[n-1][1] == column {
		runs[n-1][1]++
		return runs
	}
	return append(runs, [2]int{column, column + 1})
}

func (r *riskOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	rows, l := batch.Clone(), r.layout
	inTask := rows.Len()
	if r.options.Method == riskrow.MonteCarlo {
		inTask = 1
	}
	for first := 0; first < rows.Len(); first += inTask {
		out.Go("", func(out *pipe.Output) error { return r.assess(l, rows, first, first+inTask, out) })
	}
	return out.Err()
}

// spareBatches saves each task from growing a batch of its own, which is slow beside the 2-D integral.
var spareBatches = sync.Pool{New: func() any { return new(pipe.Batch) }}

// assess writes the rows from first up to end.
func (r *riskOperator) assess(l *riskLayout, rows *pipe.Batch, first, end int, out *pipe.Output) error {
	done := spareBatches.Get().(*pipe.Batch)
	defer spareBatches.Put(done)
	done.Reset()
	options := r.options
	options.Stopped = func() bool { return out.Err() != nil }
	for i := first; i < end; i++ {
		row, stamp := rows.Row(i), rows.Stamp(i)
		a, radius, err := l.reader.Read(row, stamp.Place)
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			out.Forward(0, done)
			done.Reset()
			if err := out.Reject(row, fault); err != nil {
				return err
			}
			continue
		}
		if r.radius != nil {
			radius = *r.radius
		}
		risk := riskrow.Assess(&a, radius, options)
		if err := out.Err(); err != nil {
			return err
		}
		warnOfNone(&risk, out)
		l.append(done, row, stamp, &risk)
	}
	out.Forward(0, done)
	return nil
}

// warnOfNone speaks up because a filter on the probability would drop the row in silence.
func warnOfNone(risk *riskrow.Risk, out *pipe.Output) {
	switch {
	case math.IsNaN(risk.Radius):
		out.Warn("some approaches have no hard-body radius, and so no probability: give --radius")
	case math.IsNaN(risk.Probability):
		out.Warn("some approaches lack a usable covariance, and so have no probability: judge those by max_probability")
	}
}

func (l *riskLayout) append(next *pipe.Batch, row pipe.Row, stamp pipe.Stamp, risk *riskrow.Risk) {
	for _, run := range l.before {
		next.AppendCells(row, run[0], run[1])
	}
	risk.Append(next)
	for _, run := range l.after {
		next.AppendCells(row, run[0], run[1])
	}
	next.EndRow(stamp)
}
