package ops_test

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"orbpipe/ops"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Shown in docs/queries.md from here.

// decibels adds a column that holds the last one in decibels.
type decibels struct {
	stage.Input
}

var decibelsCommand = stage.Command{
	Name:    "decibels",
	Summary: "Add the last column in decibels.",
	New:     func() stage.Stage { return new(decibels) },
}

func (d *decibels) Build(plan *stage.Plan) error { return plan.Then(d.Input, d) }

func (*decibels) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	schema.Columns = append(slices.Clone(schema.Columns), pipe.Column{Name: "db"})
	return []pipe.Schema{schema}, nil
}

func (*decibels) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		ratio, ok := pipe.ParseNumber(row.Cell(row.Len() - 1))
		if !ok {
			if err := out.Reject(row, &pipe.DataError{Place: stamp.Place, Cause: errors.New("expected a number")}); err != nil {
				return err
			}
			continue
		}
		to := out.Next()
		to.AppendCells(row, 0, row.Len())
		to.AppendNumber(10 * math.Log10(ratio))
		to.EndRow(stamp)
	}
	return nil
}

// Shown up to here.

func Example_processingOperator() {
	commands := append(ops.Commands(), decibelsCommand)
	os.Args = []string{"orbpipe",
		"query", "--final", "select round(max(db), 1) as peak from (select processing decibels rcs from input)", "../testdata/examples/envisat.csv",
	}
	ops.Main(commands)
	// Output:
	// peak
	// 19.2
}

func TestDocsShowTheExampleOperator(t *testing.T) {
	source, err := os.ReadFile("example_test.go")
	page, pageErr := os.ReadFile("../docs/queries.md")
	if err != nil || pageErr != nil {
		t.Fatal(err, pageErr)
	}
	_, code, _ := strings.Cut(string(source), "from here.\n\n")
	code, _, _ = strings.Cut(code, "\n// Shown up to here.")
	if !strings.Contains(string(page), "```go\n"+code+"```") {
		t.Error("docs/queries.md does not show the code as it is")
	}
}
