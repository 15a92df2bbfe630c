package pipe_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/pipe"
)

func TestInputsMergeByTimeHoweverTheyArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type tuple struct {
			time  int
			label string
		}
		var graph pipe.Graph
		var streams []pipe.Stream
		var tuples []tuple
		for _, label := range []string{"a", "b", "c"} {
			times := rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, label)
			slices.Sort(times)
			for _, time := range times {
				tuples = append(tuples, tuple{time, label})
			}
			cut := slices.Collect(slices.Chunk(times, rapid.IntRange(1, 5).Draw(t, "size")))
			streams = append(streams, graph.Source(label, batches(label, cut...)))
		}
		slices.SortStableFunc(tuples, func(a, b tuple) int { return cmp.Compare(a.time, b.time) })
		var want []string
		for _, tuple := range tuples {
			want = append(want, fmt.Sprint(tuple.label, tuple.time))
		}
		if got := collect(t, &graph, graph.Operator("merge", keep(always), streams...)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestBranchesThatJoinCannotDeadlock(t *testing.T) {
	const count = 50_000
	times := make([]int, count)
	for i := range times {
		times[i] = i
	}
	var graph pipe.Graph
	source := graph.Source("a", batches("a", slices.Collect(slices.Chunk(times, 500))...))
	starved := graph.Operator("last", keep(func(t pipe.Time) bool { return t == count-1 }), source)
	if got := collect(t, &graph, graph.Operator("join", keep(always), starved, source)); len(got) != count+1 {
		t.Errorf("got %d tuples", len(got))
	}
}

func TestTasksKeepTheirOrder(t *testing.T) {
	secondDone := make(chan struct{})
	var graph pipe.Graph
	work := each(func(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
		row = row.Clone()
		if stamp.Time == 3 {
			return keep(always)(row, stamp, out)
		}
		out.Go("", func(out *pipe.Output) error {
			if stamp.Time == 1 {
				<-secondDone
			} else {
				defer close(secondDone)
			}
			return keep(always)(row, stamp, out)
		})
		return nil
	})
	wantEvents(t, collect(t, &graph, graph.Operator("work", work, graph.Source("a", batches("a", []int{1, 2, 3})))),
		"a1 a2 a3")
}

func TestTasksWithOneKeyShareState(t *testing.T) {
	var graph pipe.Graph
	var seen []int
	work := each(func(_ pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
		out.Go("key", func(*pipe.Output) error {
			seen = append(seen, int(stamp.Time))
			return nil
		})
		return nil
	})
	times := make([]int, 500)
	for i := range times {
		times[i] = i
	}
	collect(t, &graph, graph.Operator("work", work, graph.Source("a", batches("a", times))))
	if !slices.Equal(seen, times) {
		t.Errorf("got %v", seen)
	}
}

func TestAFaultFailsOnlyOneInputOfAnAcknowledgingSource(t *testing.T) {
	inputs := []*pipe.Input{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	var graph pipe.Graph
	source := graph.Source("inbox", script{pipe.Traits{Acknowledges: true}, func(_ context.Context, feed *pipe.Feed) error {
		var errs []error
		for i, input := range inputs {
			errs = append(errs, feed.Open(ticks, pipe.Place{}), send(feed, input.Name, i),
				feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: input}))
		}
		return errors.Join(append(errs, feed.Commit())...)
	}})
	faulty := graph.Operator("work", each(func(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
		row = row.Clone()
		out.Go("", func(out *pipe.Output) error {
			if stamp.Time == 1 {
				panic("a fault in b")
			}
			return keep(always)(row, stamp, out)
		})
		return nil
	}), source)
	// The two branches join again, and still each end comes once.
	joined := graph.Operator("join", keep(always), faulty,
		graph.Operator("none", keep(func(pipe.Time) bool { return false }), source))
	wantEvents(t, collect(t, &graph, joined), "a0 end a failed b c2 end c")
	if failure := inputs[1].Failure; failure == nil || !strings.Contains(failure.Error(), "a fault in b, at ") {
		t.Errorf("the failure is %v", failure)
	}
}

func TestAFaultElsewhereFailsTheRunAndItsSinks(t *testing.T) {
	var graph pipe.Graph
	var sink record
	graph.Sink("record", &sink, graph.Operator("merge", keep(always), graph.Source("a", batches("a", []int{2, 1})),
		graph.Source("b", batches("b"))))
	_, err := graph.Run(t.Context(), pipe.Options{})
	if err == nil || !strings.HasPrefix(err.Error(), "a:1: column ts: 0.000000001 is out of order") ||
		!errors.Is(sink.failure, err) {
		t.Errorf("the run gives %v, and the sink got %v", err, sink.failure)
	}
}

func TestRefusedRowsAreSetAside(t *testing.T) {
	var graph pipe.Graph
	graph.Operator("refuse", each(func(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
		return out.Reject(row, &pipe.DataError{Place: stamp.Place, Cause: errors.New("no")})
	}), graph.Source("a", batches("a", []int{7, 8})))
	if got := collect(t, &graph, graph.Rejects()); len(got) != 2 || got[0][0] != '7' {
		t.Errorf("got %v", got)
	}
}

func TestCancelling(t *testing.T) {
	for stoppable, want := range map[bool]error{true: nil, false: pipe.ErrInterrupted} {
		ctx, cancel := context.WithCancel(t.Context())
		flushed := make(chan struct{})
		var graph pipe.Graph
		graph.Sink("record", &record{flushed: flushed}, graph.Source("live",
			script{pipe.Traits{Live: true, Stoppable: stoppable}, func(ctx context.Context, feed *pipe.Feed) error {
				err := batches("a", []int{1}).run(ctx, feed)
				<-flushed // which only quiet input brings about
				cancel()
				<-ctx.Done()
				return err
			}}))
		if _, err := graph.Run(ctx, pipe.Options{}); !errors.Is(err, want) {
			t.Errorf("stoppable %v: got %v", stoppable, err)
		}
	}
}

func TestExpandPlansOnceTheSchemaIsKnown(t *testing.T) {
	var graph pipe.Graph
	result := graph.Expand(func(inputs []pipe.Stream, schemas []pipe.Schema) (pipe.Stream, error) {
		return graph.Operator(schemas[1].Timestamp, keep(always), inputs[1]), nil
	}, graph.Source("a", batches("a", []int{1})), graph.Source("b", batches("b", []int{2})))
	wantEvents(t, collect(t, &graph, result), "b2")
	if got := fmt.Sprint(graph.Steps()); got != "[{0 a []} {1 b []} {5 ts [1]} {4 record [5]}]" {
		t.Errorf("the plan is %s", got)
	}
}
