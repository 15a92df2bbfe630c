package relational

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/ops/internal/io/spill"
	"orbpipe/pipe"
)

// changes is a source of one batch of a relation.
type changes struct{ batch *pipe.Batch }

func (changes) Traits() pipe.Traits { return pipe.Traits{} }

func (c changes) Run(_ context.Context, feed *pipe.Feed) error {
	schema := pipe.Schema{Columns: []pipe.Column{{Name: "v"}}, Clock: pipe.Seconds, Relation: true}
	return errors.Join(feed.Open(schema, pipe.Place{}), feed.Send(c.batch))
}

// counter is an operator that counts each value at each time.
type counter map[string]int

func (counter) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (c counter) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	for i := range batch.Len() {
		c[fmt.Sprintf("%s at %d", batch.Row(i).Cell(0), batch.Stamp(i).Time)]++
	}
	return nil
}

func TestAnInstantThatOverflowsStillCancels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		batch, want, got := new(pipe.Batch), counter{}, counter{}
		for now := range pipe.Time(3) {
			for _, sign := range []int{1, -1, 1} {
				for _, v := range rapid.SliceOfN(rapid.IntRange(0, 20), 0, 40).Draw(t, "values") {
					batch.AppendString(strconv.Itoa(v))
					batch.EndRow(pipe.Stamp{Time: now, Retract: sign < 0})
					want[fmt.Sprintf("%d at %d", v, now)] += sign
				}
			}
		}
		maps.DeleteFunc(want, func(_ string, net int) bool { return net <= 0 })
		var graph pipe.Graph
		delta := &Delta{Overflow: new(spill.Rows), limits: deltaLimits{pileBytes: 200, partBytes: 100, counted: 4}}
		graph.Operator("", got, graph.Operator("", delta, graph.Source("", changes{batch})))
		if _, err := graph.Run(context.Background(), pipe.Options{}); err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %v and error %v, want %v", got, err, want)
		}
	})
}
