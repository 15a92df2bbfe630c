package cql_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/pipe"
)

// mapStore is a pipe.Store that counts the segments of logs that it is asked for.
type mapStore struct {
	values   map[string][]byte
	replayed int
}

func newStore() *mapStore { return &mapStore{values: map[string][]byte{}} }

func (s *mapStore) Get(key string) ([]byte, error) {
	if strings.Contains(key, "/log/") {
		s.replayed++
	}
	return slices.Clone(s.values[key]), nil
}

func (s *mapStore) apply(changes []pipe.Change, err error) error {
	for _, change := range changes {
		s.values[change.Key] = change.Value
	}
	return err
}

// resuming is a source that restores the graph from a store, and then calls a function.
type resuming struct {
	store *mapStore
	then  func(*pipe.Feed) error
}

func (resuming) Traits() pipe.Traits { return pipe.Traits{Acknowledges: true, Resumes: true} }

func (r resuming) Run(_ context.Context, to *pipe.Feed) error {
	if err := to.Restore(r.store); err != nil {
		return err
	}
	return r.then(to)
}

// deliver sends a feed's tuples as one input, and then saves a checkpoint.
func (s *mapStore) deliver(to *pipe.Feed, f feed, failure error) error {
	end := pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: "file", ID: "file", Failure: failure}}
	return cmp.Or(f.send(to), to.Mark(end), s.apply(to.Checkpoint()))
}

type file struct {
	lines   []string
	failure error
}

// inbox is one run over some files.
func (s *mapStore) inbox(header string, files []file, drain bool) pipe.Source {
	return resuming{s, func(to *pipe.Feed) (err error) {
		for _, f := range files {
			err = cmp.Or(err, s.deliver(to, linesOf(header, f.lines, 50), f.failure))
		}
		if drain && err == nil {
			err = s.apply(to.Drain(&pipe.Input{Name: "drain", ID: "drain"}))
		}
		return err
	}}
}

// results is an operator that keeps the tuples of the inputs that end well.
type results struct{ kept, pending []string }

func (*results) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (r *results) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	for i := range batch.Len() {
		r.pending = append(r.pending, fmt.Sprint(string(batch.Row(i).AppendCSV(nil)), batch.Stamp(i)))
	}
	return nil
}

func (r *results) EndInput(input *pipe.Input, out *pipe.Output) error {
	if input.Failure != nil {
		r.pending = nil
	}
	return r.Finish(out)
}

func (r *results) Finish(*pipe.Output) error {
	r.kept, r.pending = append(r.kept, r.pending...), nil
	return nil
}

const everyAggregate = "count(*), count(distinct y), sum(y), avg(y), stddev(y), circular_mean(y), min(y), max(y), " +
	"first(y), last(y), median(y), sum(distinct y)"

// largeQueries can hold thousands of tuples, so that their operators' logs are used.
var largeQueries = []string{
	"select x, " + everyAggregate + " from a group by x",
	"select x, " + everyAggregate + " from a [range 300] group by x",
	"istream(select " + everyAggregate + " from a [partition by x rows 60])",
	"dstream(select y, max(x) from a [range 300 slide 7] group by y having count(*) > 1)",
	"select * from a [rows 300 slide 3]",
	"select distinct y from a",
	"select y from a [range 300] except select y from a [rows 300]",
	"select y from a intersect select y from a where x > 1",
	"select p.x, q.x from a [range 300] p, a [rows 200] q where p.y = q.y",
	"select a.y, b.x from a [range 300], b [range 500] where a.y = b.y",
	"select a.y, b.x from a, b where a.y = b.y",
	"select a.y, b.x from b, a where a.y = b.y and b.x > 0",
	"select y from a except select y from b",
	"select y from a [range 300] union select y from b [range 50]",
	"select a.y, b.x from a left join b on a.y = b.y",
	"select a.y, b.x from b left join a on a.y = b.y",
	"select a.y, b.x from a [range 300] full join b [range 500] on a.y = b.y and a.x < b.x",
	"select x from a where y not in (select y from b where y > 0)",
	"select x, y in (select y from a [rows 200] where y > 0) from a [range 300]",
	"select a.y, b.y from a asof left join b on a.x = b.x and a.y >= b.y",
	"select a.y, b.y from a asof join b [range unbounded] on a.y = b.y",
	"select x, y from a [range 300] order by y desc limit 5 offset 2",
	"select x, y from a order by y desc limit 200",
	"select x, lag(x, 2) over (partition by y), row_number() over () from a limit 420",
	"select x, rank() over (partition by y order by x) from a [range 300]",
	"rstream(select count(*) from a [range 300 slide 7] where y > 150)",
	"rstream(select max(x) from a [rows 300 slide 3])",
}

// randomLines makes rows that go on from a time, with ties and nulls.
func randomLines(g generator, count, values int, now *int) (lines []string) {
	for range count {
		*now += pick(g, 0, 0, 1, 1, 2)
		y := fmt.Sprint(float64(g.IntN(values)) / 10)
		lines = append(lines, fmt.Sprint(*now, ",", pick(g, "0", "1", "1.0", "2", ""), ",", pick(g, y, y, y, y, "")))
	}
	return lines
}

// compareSplit holds that a query gives the same rows when its files come in several runs, among failed ones.
func compareSplit(t *rapid.T, text string, options cql.Options, sizes []int, values int) (replayed int) {
	g := generator{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "rows"), 0))}
	var good, all []file
	now := 0
	for _, size := range sizes {
		if rapid.IntRange(0, 3).Draw(t, "fails") == 0 {
			all = append(all, file{randomLines(g, 1+g.IntN(9), values, new(now)), errors.New("bad")})
		}
		f := file{lines: randomLines(g, size, values, &now)}
		good, all = append(good, f), append(all, f)
	}
	// A first column n is no timestamp.
	header, sideHeader := "ts,x,y", rapid.SampledFrom([]string{"ts,x,y", "n,x,y"}).Draw(t, "side")
	if strings.Contains(text, "[") || strings.Contains(text, "union") || options.Every > 0 {
		sideHeader = header
	} else if sideHeader != header {
		header = rapid.SampledFrom([]string{header, sideHeader}).Draw(t, "header")
	}
	side := randomLines(g, now, values, new(0))
	runOn := func(into *results, source pipe.Source) {
		if err := runInto(text, options, into, source, linesOf(sideHeader, side, 50)); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	var want, got results
	runOn(&want, newStore().inbox(header, good, true))
	store := newStore()
	for len(all) > 0 {
		n := rapid.IntRange(1, min(3, len(all))).Draw(t, "files")
		runOn(&got, store.inbox(header, all[:n], false))
		all = all[n:]
	}
	runOn(&got, store.inbox(header, nil, true))
	if !slices.Equal(got.kept, want.kept) {
		i := 0
		for i < min(len(got.kept), len(want.kept)) && got.kept[i] == want.kept[i] {
			i++
		}
		t.Fatalf("%s, %+v\nfrom row %d: got %.300s\nwant %.300s", text, options, i,
			fmt.Sprint(got.kept[i:]), fmt.Sprint(want.kept[i:]))
	}
	return store.replayed
}

func TestRandomQueriesGiveTheSameRowsInAnySplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr := newTrial(rapid.IntRange(0, 1<<30).Draw(t, "query"))
		if q, err := cql.Parse(tr.text); err == nil && q.Reads("a") {
			compareSplit(t, tr.text, tr.options, rapid.SliceOfN(rapid.IntRange(0, 4), 1, 6).Draw(t, "sizes"), 4)
		}
	})
}

func TestLargeStatesGiveTheSameRowsInAnySplit(t *testing.T) {
	replayed := 0
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(largeQueries).Draw(t, "query")
		options := cql.Options{Final: rapid.Bool().Draw(t, "final"), MaxState: 1 << 30}
		sizes := append([]int{400}, rapid.SliceOfN(rapid.IntRange(0, 9), 2, 5).Draw(t, "sizes")...)
		replayed += compareSplit(t, text, options, sizes, 2000)
	})
	if replayed == 0 {
		t.Error("no log was replayed")
	}
}

func TestEachRunLooksRowsUpInTheTableAsItStands(t *testing.T) {
	for _, header := range []string{"ts,x,y", "n,x,y"} {
		for _, from := range []string{"a, b", "b, a"} {
			store := newStore()
			for i, site := range []string{"old", "new"} {
				var got results
				files := []file{{[]string{"1,k,bad"}, errors.New("bad")}, {lines: []string{fmt.Sprint(i+1, ",k,good")}}}
				err := runInto("select y, site from "+from+" where a.x = b.x and site <> ''", cql.Options{}, &got,
					store.inbox(header, files, false), linesOf("x,site", []string{"j,other", "k," + site}, 1))
				if err != nil || len(got.kept) != 1 || !strings.Contains(got.kept[0], "good,"+site) {
					t.Errorf("%s from %s, with the %s table: got %v, %v", header, from, site, got.kept, err)
				}
			}
		}
	}
}

func TestUndoneInputsGiveBackTheirShareOfTheBudget(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 0))}
	now := 0
	files := []file{{lines: randomLines(g, 50, 2000, &now)}}
	files = append(files, slices.Repeat([]file{{randomLines(g, 50, 2000, &now), errors.New("bad")}}, 40)...)
	for _, text := range largeQueries {
		err := runInto(text, cql.Options{MaxState: 200 << 10}, new(results), newStore().inbox("ts,x,y", files, false),
			linesOf("ts,x,y", nil, 1))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// BenchmarkCheckpoint times a window with an aggregate behind it: its snapshot, its restore, and the commit of a row.
func BenchmarkCheckpoint(b *testing.B) {
	for _, held := range []int{1e6, 1e7} {
		b.Run(fmt.Sprint(held), func(b *testing.B) {
			text := fmt.Sprintf("istream(select k, avg(v) from a [rows %d] group by k)", held)
			store, now := newStore(), held
			runThen := func(then func(*pipe.Feed) error) {
				if err := run(text, cql.Options{}, ignore, resuming{store, then}); err != nil {
					b.Fatal(err)
				}
			}
			oneRow := func(to *pipe.Feed) error {
				now++
				return store.deliver(to, linesOf("ts,k,v", []string{fmt.Sprint(now, ",1,2.5")}, 1), nil)
			}
			var snapshot, restore, commit time.Duration
			timed := func(total *time.Duration, step func() error) error {
				start := time.Now()
				defer func() { *total += time.Since(start) }()
				return step()
			}
			runThen(func(to *pipe.Feed) error {
				return cmp.Or(readings(held, 1).send(to), to.Commit(),
					timed(&snapshot, func() error { return store.apply(to.Checkpoint()) }))
			})
			for b.Loop() {
				start := time.Now()
				runThen(func(to *pipe.Feed) error {
					restore += time.Since(start)
					return timed(&commit, func() error { return oneRow(to) })
				})
			}
			b.ReportMetric(snapshot.Seconds(), "s/snapshot")
			b.ReportMetric(restore.Seconds()/float64(b.N), "s/restore")
			b.ReportMetric(commit.Seconds()/float64(b.N), "s/commit")
		})
	}
}
