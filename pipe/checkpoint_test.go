package pipe_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/pipe"
)

type mapStore map[string][]byte

func (s mapStore) Get(key string) ([]byte, error) { return slices.Clone(s[key]), nil }

func (s mapStore) apply(changes []pipe.Change) (written int) {
	for _, change := range changes {
		if s[change.Key], written = change.Value, written+len(change.Value); change.Value == nil {
			delete(s, change.Key)
		}
	}
	return written
}

// history emits for each tuple a digest of all so far, and at the end how many it holds. It refuses the label "bad".
type history struct {
	times  []pipe.Time
	digest int
}

func (*history) Open([]pipe.Schema) ([]pipe.Schema, error) { return []pipe.Schema{ticks}, nil }

func (h *history) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if string(row.Cell(1)) == "bad" {
			return &pipe.DataError{Place: stamp.Place, Cause: errors.New("bad")}
		}
		h.times, h.digest = append(h.times, stamp.Time), (31*h.digest+int(stamp.Time)+input+row.Len())%1000
		emit(out, fmt.Sprint(h.digest, "@"), stamp.Time)
	}
	return nil
}

func emit(out *pipe.Output, label string, at pipe.Time) {
	batch := out.Next()
	batch.AppendTime(pipe.Seconds, at)
	batch.AppendString(label)
	batch.EndRow(pipe.Stamp{Time: at})
}

func (h *history) Finish(out *pipe.Output) error {
	emit(out, "held", pipe.Time(len(h.times)))
	return nil
}

func (h *history) Checkpoint(c *pipe.Codec) {
	pipe.CodeInt(c, &h.digest)
	pipe.CodeSlice(c, &h.times, func(t *pipe.Time) { pipe.CodeInt(c, t) })
}

// counter counts some of the tuples with Load and Save, on other cores.
func counter(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	if stamp.Time%200 > 5 {
		return keep(always)(row, stamp, out)
	}
	key, label := strconv.Itoa(int(stamp.Time%3)), string(row.Cell(1))
	out.Go(key, func(out *pipe.Output) error {
		var seen []byte
		_, err := out.Load(key, func(value []byte) error { seen = value; return nil })
		out.Save(key, append(slices.Clone(seen), 'x'))
		emit(out, fmt.Sprint(label, len(seen), "@"), stamp.Time)
		return err
	})
	return nil
}

type file struct {
	times []int
	bad   bool // it has a further column, and a faulty last row
}

// inbox gives files to a graph, with a checkpoint after each or only at the end.
func inbox(store mapStore, files []file, each, drain bool, written *int) script {
	return script{pipe.Traits{Acknowledges: true, Resumes: true}, func(_ context.Context, feed *pipe.Feed) error {
		errs := []error{feed.Restore(store)}
		save := func(changes []pipe.Change, err error) { *written, errs = store.apply(changes), append(errs, err) }
		for _, f := range files {
			if f.bad {
				errs = append(errs, feed.Open(pipe.NewSchema("ts", "label", "more"), pipe.Place{File: "f"}))
				batch := feed.Batch()
				for i, t := range f.times {
					batch.AppendTime(pipe.Seconds, pipe.Time(t))
					batch.AppendString(map[bool]string{true: "bad", false: "f"}[i == len(f.times)-1])
					batch.Append(nil)
					batch.EndRow(pipe.Stamp{Time: pipe.Time(t), Place: pipe.Place{File: "f"}})
				}
				errs = append(errs, feed.Send(batch))
			} else {
				errs = append(errs, feed.Open(ticks, pipe.Place{File: "f"}), send(feed, "f", f.times...))
			}
			errs = append(errs, feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: "f", ID: "f"}}))
			if each {
				save(feed.Checkpoint())
			}
		}
		save(feed.Checkpoint())
		if drain {
			save(feed.Drain(&pipe.Input{Name: "f", ID: "drain"}))
		}
		return errors.Join(errs...)
	}}
}

// goodRows gives what a sink took of the inputs that ended well.
func goodRows(events []string) (rows []string) {
	var pending []string
	for _, event := range events {
		switch {
		case strings.HasPrefix(event, "end"):
			rows, pending = append(rows, pending...), nil
		case strings.HasPrefix(event, "failed"):
			pending = nil
		default:
			pending = append(pending, event)
		}
	}
	return append(rows, pending...)
}

func TestRunsWithFailedInputsGiveTheRowsOfOneCleanRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(0, 9000), 0, 30).Draw(t, "side")))
		joined, expanded := rapid.Bool().Draw(t, "joined"), rapid.Bool().Draw(t, "expanded")
		run := func(source pipe.Source) []string {
			var graph pipe.Graph
			streams := []pipe.Stream{graph.Source("inbox", source)}
			if joined {
				streams = append(streams, graph.Source("side", batches("side", slices.Collect(slices.Chunk(side, 4))...)))
			}
			build := func(inputs []pipe.Stream, _ []pipe.Schema) (pipe.Stream, error) {
				return graph.Operator("counter", each(counter), graph.Operator("history", new(history), inputs...)), nil
			}
			if expanded {
				return goodRows(collect(t, &graph, graph.Expand(build, streams...)))
			}
			result, _ := build(streams, nil)
			return goodRows(collect(t, &graph, result))
		}
		var good, all []file
		for now := 0; len(good) == 0 || len(all) < 12 && rapid.IntRange(0, 7).Draw(t, "more") > 0; {
			f := file{bad: rapid.IntRange(0, 3).Draw(t, "bad") == 0}
			for i := range rapid.SampledFrom([]int{1, 2, 5, 5, 2000}).Draw(t, "rows") {
				f.times = append(f.times, now+i)
			}
			if all = append(all, f); !f.bad {
				good, now = append(good, f), now+len(f.times)
			}
		}
		want := run(inbox(mapStore{}, good, false, true, new(int)))
		var got []string
		store := mapStore{}
		for len(all) > 0 {
			n := rapid.IntRange(0, len(all)).Draw(t, "files")
			got = append(got, run(inbox(store, all[:n], rapid.Bool().Draw(t, "each"), false, new(int)))...)
			all = all[n:]
		}
		if got = append(got, run(inbox(store, nil, false, true, new(int)))...); !slices.Equal(got, want) {
			t.Fatalf("got %d rows, want %d: %.300s, want %.300s", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
		}
		if again := run(inbox(store, nil, false, true, new(int))); len(again) > 0 {
			t.Fatalf("a second drain gives %v", again)
		}
		for key := range maps.Keys(store) {
			if !strings.Contains(key, "/key/") {
				t.Fatalf("%s is left after a drain", key)
			}
		}
	})
}

func TestACheckpointCostsWhatHasChanged(t *testing.T) {
	many := file{times: make([]int, 100_000)}
	store, written := mapStore{}, 0
	for _, f := range []file{many, {times: []int{1}}} {
		var graph pipe.Graph
		collect(t, &graph, graph.Operator("history", new(history), graph.Source("", inbox(store, []file{f}, false, false, &written))))
	}
	if held := len(store["0/snapshot"]); written > 100 || held < len(many.times) {
		t.Errorf("one more row wrote %d bytes, beside a snapshot of %d", written, held)
	}
}

func TestAMutedGraphLeavesOnlyItsState(t *testing.T) {
	var graph pipe.Graph
	store, before, after := mapStore{}, new(record), new(record)
	stream := graph.Operator("history", new(history), graph.Source("", inbox(store, []file{{times: []int{1}}}, false, false, new(int))))
	graph.Sink("", before, stream)
	graph.Mute()
	graph.Sink("", after, stream)
	if _, err := graph.Run(t.Context(), pipe.Options{}); err != nil || len(before.events)+len(after.events) > 0 || store["0/snapshot"] == nil {
		t.Errorf("got %v, %v and %v, and the state %v", err, before.events, after.events, store)
	}
}

func TestASideInputThatHasChangedIsRefused(t *testing.T) {
	store := mapStore{}
	for i, side := range [][]int{{1, 2, 50}, {1, 2, 60}, {1, 3, 60}, {1}} {
		var graph pipe.Graph
		source := graph.Source("", inbox(store, []file{{times: []int{10 + i}}}, false, false, new(int)))
		graph.Sink("", new(record), graph.Operator("history", new(history), source, graph.Source("", batches("side", side))))
		if _, err := graph.Run(t.Context(), pipe.Options{}); (err != nil) != (i > 1) {
			t.Errorf("%v: got %v", side, err)
		}
	}
}

// closing is a store that its source closes when it ends.
type closing struct {
	mapStore
	closed atomic.Bool
}

func (s *closing) Get(key string) ([]byte, error) {
	if s.closed.Load() {
		return nil, errors.New("the store is closed")
	}
	return s.mapStore.Get(key)
}

func TestTheStoreIsNotReadAfterARunWithNothingNew(t *testing.T) {
	store := &closing{mapStore: mapStore{}}
	idle := script{pipe.Traits{Acknowledges: true, Resumes: true}, func(_ context.Context, feed *pipe.Feed) error {
		defer store.closed.Store(true)
		return feed.Restore(store)
	}}
	// The side source is slow to start: it first sends more marks than its queue holds.
	slow := script{run: func(ctx context.Context, feed *pipe.Feed) error {
		for range 1000 {
			if err := feed.Mark(pipe.Mark{Kind: pipe.TimeMark, Quiet: true}); err != nil {
				return err
			}
		}
		return batches("side", []int{1}).run(ctx, feed)
	}}
	for _, source := range []script{inbox(store.mapStore, []file{{times: []int{2}}}, false, false, new(int)), idle} {
		var graph pipe.Graph
		collect(t, &graph, graph.Operator("history", new(history), graph.Source("", source), graph.Source("", slow)))
	}
}

func FuzzCodec(f *testing.F) {
	var batch pipe.Batch
	var schema pipe.Schema
	var mark pipe.Mark
	describe := func(c *pipe.Codec) {
		c.Schema(&schema)
		c.Batch(&batch)
		c.Mark(&mark)
	}
	schema = pipe.NewSchema("ts", "v")
	batch.AppendString("1")
	batch.Append(nil)
	batch.EndRow(pipe.Stamp{Time: pipe.NoTime, Retract: true, Place: pipe.Place{File: "a", Line: 2}})
	f.Add(pipe.Encode(nil, describe))
	f.Fuzz(func(t *testing.T, data []byte) {
		if pipe.Decode(data, describe) != nil {
			return
		}
		first := pipe.Encode(nil, describe)
		if err := pipe.Decode(first, describe); err != nil || !slices.Equal(pipe.Encode(nil, describe), first) {
			t.Errorf("a round trip changes it: %v", err)
		}
	})
}

// paced runs two sources that one function feeds, and saves a checkpoint at its end.
func paced(t *testing.T, store mapStore, drive func(a, b *pipe.Feed) error) []string {
	var graph pipe.Graph
	traits, second, done := pipe.Traits{Live: true, Resumes: true, Paced: true}, make(chan *pipe.Feed), make(chan bool)
	first := graph.Source("a", script{traits, func(_ context.Context, a *pipe.Feed) error {
		defer close(done)
		b := <-second
		err := errors.Join(a.Restore(store), b.Restore(store), a.Open(ticks, pipe.Place{}), b.Open(ticks, pipe.Place{}),
			drive(a, b), b.Commit())
		changes, failure := a.Checkpoint()
		store.apply(changes)
		return errors.Join(err, failure)
	}})
	other := graph.Source("b", script{traits, func(_ context.Context, b *pipe.Feed) error {
		second <- b
		<-done
		return nil
	}})
	return collect(t, &graph, graph.Operator("merge", keep(always), first, other))
}

func TestRowsAndEndsThatWaitForAnotherSourceAreSaved(t *testing.T) {
	store := mapStore{}
	wantEvents(t, paced(t, store, func(a, _ *pipe.Feed) error {
		return errors.Join(send(a, "a", 1, 3), a.Mark(pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: "a"}}))
	}), "")
	wantEvents(t, paced(t, store, func(_, b *pipe.Feed) error { return send(b, "b", 2, 4) }), "a1 b2 a3 end a")
}

func TestAPacedSourceIsToldThatItIsAhead(t *testing.T) {
	paced(t, mapStore{}, func(a, b *pipe.Feed) error {
		err := errors.Join(send(a, "a", make([]int, 5000)...), a.Commit(), b.Commit())
		if !a.Ahead() || b.Ahead() {
			t.Errorf("with b silent, ahead are a: %v, b: %v", a.Ahead(), b.Ahead())
		}
		if err = errors.Join(err, send(b, "b", 1), b.Commit()); a.Ahead() {
			t.Error("a is ahead of a later b")
		}
		return err
	})
}

func TestSavedValuesAreReadBeforeTheStoreHasThem(t *testing.T) {
	var graph pipe.Graph
	source := graph.Source("a", script{pipe.Traits{Resumes: true}, func(_ context.Context, feed *pipe.Feed) error {
		err := errors.Join(feed.Restore(mapStore{}), feed.Open(ticks, pipe.Place{}), send(feed, "a", 0))
		_, failure := feed.Checkpoint()
		return errors.Join(err, failure, send(feed, "a", 3), feed.Commit())
	}})
	wantEvents(t, collect(t, &graph, graph.Operator("counter", each(counter), source)), "a0@0 a1@3")
}

func TestAFailedInputIsUndoneForASourceWithoutACheckpoint(t *testing.T) {
	var graph pipe.Graph
	source := graph.Source("", script{pipe.Traits{Acknowledges: true}, func(_ context.Context, feed *pipe.Feed) error {
		end := func(failure error) error {
			return feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: "f", ID: "f", Failure: failure}})
		}
		return errors.Join(feed.Open(ticks, pipe.Place{}), send(feed, "f", 1), end(nil),
			send(feed, "f", 2, 3), end(errors.New("bad")), feed.Commit())
	}})
	wantEvents(t, goodRows(collect(t, &graph, graph.Operator("history", new(history), source))), "3@1 held1")
}

// batcher is a writer that holds its tuples until it is flushed.
type batcher struct {
	held    []pipe.Time
	failure error
}

func (*batcher) Open([]pipe.Schema) ([]pipe.Schema, error) { return []pipe.Schema{ticks}, nil }

func (b *batcher) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	for i := range batch.Len() {
		b.held = append(b.held, batch.Stamp(i).Time)
	}
	return nil
}

func (b *batcher) Flush(out *pipe.Output) error {
	for _, t := range b.held {
		emit(out, "held", t)
	}
	b.held = nil
	return nil
}

func (*batcher) Commit() error { return nil }

func (b *batcher) Close(failure error) error {
	b.failure = failure
	return nil
}

// unclosable notes how much it had at each commit, and fails to close.
type unclosable struct {
	record
	committed []int
}

func (u *unclosable) Commit() error {
	u.committed = append(u.committed, len(u.events))
	return nil
}

func (*unclosable) Close(error) error { return errors.New("full") }

func TestAWritingOperatorIsFlushedBeforeItsSinkCommitsAndClosedAfterIt(t *testing.T) {
	var graph pipe.Graph
	source := script{pipe.Traits{Acknowledges: true}, func(_ context.Context, feed *pipe.Feed) error {
		return errors.Join(feed.Open(ticks, pipe.Place{}), send(feed, "f", 1, 2), feed.Commit())
	}}
	operator, sink := new(batcher), new(unclosable)
	graph.Sink("sink", sink, graph.Operator("batcher", operator, graph.Source("source", source)))
	if _, err := graph.Run(t.Context(), pipe.Options{}); err == nil || operator.failure == nil || sink.committed[0] != 2 {
		t.Errorf("the run gave %v, the operator saw %v, and the sink committed %v", err, operator.failure, sink.committed)
	}
}
