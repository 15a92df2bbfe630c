package pipe_test

import (
	"errors"
	"slices"
	"testing"

	"orbpipe/pipe"
)

// evenSink takes only tuples with an even time, and notes the last cell of each.
type evenSink struct {
	pipe.Sink
	screens bool
	cells   []string
}

func (*evenSink) Open(pipe.Schema) error { return nil }
func (*evenSink) Mark(pipe.Mark) error   { return nil }
func (*evenSink) Commit() error          { return nil }
func (*evenSink) Close(error) error      { return nil }

func (s *evenSink) Write(batch *pipe.Batch) error {
	for i := range batch.Len() {
		s.cells = append(s.cells, string(batch.Row(i).Cell(batch.Row(i).Len()-1)))
	}
	return nil
}

var errOdd = errors.New("odd")

func (s *evenSink) Screen(pipe.Schema) pipe.Screen {
	return func(_ pipe.Row, stamp pipe.Stamp) *pipe.DataError {
		if s.screens && stamp.Time%2 != 0 {
			return &pipe.DataError{Cause: errOdd}
		}
		return nil
	}
}

func TestRowsThatASinkRefusesAreSetAside(t *testing.T) {
	for _, setAside := range []bool{false, true} {
		var graph pipe.Graph
		good, bad := &evenSink{screens: true}, new(evenSink)
		graph.Sink("good", good, graph.Source("a", batches("a", []int{2, 3, 4})))
		if setAside {
			graph.Sink("bad", bad, graph.Rejects())
		}
		summary, err := graph.Run(t.Context(), pipe.Options{})
		if !setAside {
			if !errors.Is(err, errOdd) || len(good.cells) > 0 {
				t.Errorf("got %v and %v, want the fault and no rows", err, good.cells)
			}
		} else if err != nil || summary.RowsSetAside != 1 || !slices.Equal(good.cells, []string{"a", "a"}) ||
			!slices.Equal(bad.cells, []string{"0.000000003,a"}) {
			t.Errorf("got %v, %+v, %v and %v", err, summary, good.cells, bad.cells)
		}
	}
}
