package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/pipe"
)

// ApproachesTable is the name of the table that a report has if it is given Approaches.
const ApproachesTable = "approaches"

var approachColumns = []string{
	"time", "object_id", "other_id", "miss_distance", "relative_speed", "probability", "max_probability", "diluted",
	"status", "reason",
}

// Approaches is an operator that gathers the rows of risk, and sorts them with the riskiest first. It emits no rows.
type Approaches struct {
	From, To       pipe.Time
	Within, Radius float64 // km
	// Warnings are those of the search, such as of objects that it could not follow.
	Warnings []string

	schema pipe.Schema
	all    []Approach
}

// Approach is a row of the page. A probability that is not known is NaN.
type Approach struct {
	Time, Object, Other, Status, Reason string
	Miss, Speed, Probability, Greatest  float64
	cells                               []string
}

// Open implements pipe.Operator.
func (a *Approaches) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	a.schema = inputs[0]
	return inputs, nil
}

// Push implements pipe.Operator.
func (a *Approaches) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	for i := range batch.Len() {
		c := cells.Reader{Schema: &a.schema, Row: batch.Row(i)}
		text := func(name string) string { return c.Text(a.schema.Index(name)) }
		value := func(name string) float64 {
			if column := a.schema.Index(name); c.Has(column) {
				return c.Number(column)
			}
			return math.NaN()
		}
		found := Approach{
			Time: batch.Stamp(i).Time.UTC().Format(time.DateTime), Object: text("object_id"), Other: text("other_id"),
			Status: text("status"), Reason: text("reason"), Miss: value("miss_distance"), Speed: value("relative_speed"),
			Probability: value("probability"), Greatest: value("max_probability"),
		}
		for _, name := range approachColumns {
			found.cells = append(found.cells, text(name))
		}
		a.all = append(a.all, found)
	}
	return nil
}

// Finish implements pipe.Finisher. An approach without a probability ranks by the greatest that it could have.
func (a *Approaches) Finish(*pipe.Output) error {
	rank := func(a *Approach) float64 {
		if a.Known() {
			return a.Probability
		}
		return a.Greatest
	}
	slices.SortStableFunc(a.all, func(x, y Approach) int {
		return cmp.Or(cmp.Compare(rank(&y), rank(&x)), cmp.Compare(x.Miss, y.Miss))
	})
	return nil
}

// Known tells whether there is a probability.
func (a Approach) Known() bool { return !math.IsNaN(a.Probability) }

// Count gives the number of approaches.
func (a *Approaches) Count() int { return len(a.all) }

// Riskiest gives those that the page has room for.
func (a *Approaches) Riskiest() []Approach {
	const most = 20
	return a.all[:min(len(a.all), most)]
}

func (a *Approaches) table() Table {
	return Table{Name: ApproachesTable, Columns: approachColumns, Rows: func(yield func([]string) bool) {
		for i := range a.all {
			if !yield(a.all[i].cells) {
				return
			}
		}
	}}
}
