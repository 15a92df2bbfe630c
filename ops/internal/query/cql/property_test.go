package cql_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/pipe"
)

var seeds = flag.Int("seeds", 600, "how many random queries to try")

// horizon is past the end of any input and of all the windows that may follow it.
const horizon = 100

// input makes a random stream, with ties, gaps and nulls.
func (g generator) input(name string) (m model, source pipe.Source, last int) {
	byTime := map[int][]tuple{}
	var lines []string
	for range g.IntN(30) {
		last += pick(g, 0, 0, 0, 1, 1, 2, 3)
		row := tuple{pick(g, 0, 1, 1, 2, 3, math.NaN()), pick(g, 0, 1, 2, 2, 3, 4, 5, 7, math.NaN())}
		byTime[last], lines = append(byTime[last], row), append(lines, fmt.Sprint(last, ",", row))
	}
	if len(lines) == 0 {
		last = -1
	}
	return model{name, true, true, func(t int) []tuple { return byTime[t] }},
		linesOf("ts,x,y", lines, pick(g, 1, 3, 100)), last
}

// changes are the net counts of tuples, by instant.
type changes map[int]map[string]int

func (c changes) add(t int, row string, n int) {
	if c[t] == nil {
		c[t] = map[string]int{}
	}
	if c[t][row] += n; c[t][row] == 0 {
		delete(c[t], row)
	}
}

// trial is one random query, with the way in which it is run.
type trial struct {
	model
	options cql.Options
	sources []pipe.Source
	last    int // the time of the last tuple that the query reads
}

func newTrial(seed int) trial {
	g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 4))}
	a, sourceA, lastA := g.input("a")
	b, sourceB, lastB := g.input("b")
	g.inputs = []model{a, b}
	tr := trial{model: g.query(1 + g.IntN(3)), sources: []pipe.Source{sourceA, sourceB}, last: -1}
	tr.options = pick(g, cql.Options{}, cql.Options{}, cql.Options{NoDrain: true}, cql.Options{Final: true},
		cql.Options{NoDrain: true, Every: 2 * time.Second})
	if of := tr.model; tr.options.Every > 0 {
		tr.model = model{text: "rstream(" + of.text + ")", stream: true, at: func(t int) []tuple {
			return keep(of.contents(t), func(tuple) bool { return t%2 == 0 })
		}}
	}
	if q, err := cql.Parse(tr.text); err == nil {
		for name, last := range map[string]int{"a": lastA, "b": lastB} {
			if q.Reads(name) {
				tr.last = max(tr.last, last)
			}
		}
	}
	return tr
}

// want gives what the naive evaluator makes of a trial, or nil if that would take too long.
func (tr trial) want() (want changes) {
	defer func() {
		if fault := recover(); fault != nil {
			if err, _ := fault.(error); !errors.Is(err, errTooLarge) {
				panic(fault)
			}
			want = nil
		}
	}()
	want = changes{}
	end := tr.last + horizon
	if tr.options.NoDrain || tr.options.Final {
		end = tr.last
	}
	for t := 0; t <= end; t++ {
		for _, row := range tr.at(t) {
			want.add(t, row.String(), 1)
			if !tr.stream && t < end {
				want.add(t+1, row.String(), -1)
			}
		}
	}
	return want
}

// got runs a trial on the engine, and holds its output to the rules of every relation.
func (tr trial) got() (changes, error) {
	got, held, latest := changes{}, map[string]int{}, pipe.NoTime
	var broken error
	err := run(tr.text, tr.options, func(batch *pipe.Batch) {
		for i := range batch.Len() {
			row, stamp, sign := batch.Row(i), batch.Stamp(i), 1
			var value tuple
			for j := range value {
				var ok bool
				if value[j], ok = pipe.ParseNumber(row.Cell(row.Len() - 2 + j)); !ok {
					value[j] = math.NaN()
				}
			}
			if stamp.Retract {
				sign = -1
			}
			line := string(row.AppendCSV(nil))
			if held[line] += sign; held[line] < 0 || stamp.Time < latest && !tr.options.Final {
				broken = fmt.Errorf("%s at %d is out of order, or withdraws what was never given", line, stamp.Time)
			}
			latest = stamp.Time
			got.add(int(stamp.Time/pipe.Time(time.Second)), value.String(), sign)
		}
	}, tr.sources...)
	return got, errors.Join(err, broken)
}

// total adds up the changes of all instants.
func (c changes) total() changes {
	sum := changes{}
	for _, rows := range c {
		for row, n := range rows {
			sum.add(0, row, n)
		}
	}
	return sum
}

func TestRandomQueriesMatchRecomputingEachInstant(t *testing.T) {
	fruitful := 0
	for seed := range *seeds {
		tr := newTrial(seed)
		want := tr.want()
		if want == nil {
			continue
		}
		got, err := tr.got()
		if err != nil {
			t.Fatalf("seed %d: %s: %v", seed, tr.text, err)
		}
		if len(want) > 0 {
			fruitful++
		}
		if tr.options.Final {
			got, want = got.total(), want.total()
		}
		for _, either := range []changes{want, got} {
			for instant := range either {
				if !maps.Equal(got[instant], want[instant]) {
					t.Fatalf("seed %d, %+v: %s\nat %d: got %v, want %v", seed, tr.options, tr.text, instant,
						got[instant], want[instant])
				}
			}
		}
	}
	if fruitful < *seeds/2 {
		t.Errorf("only %d of %d queries gave any tuple", fruitful, *seeds)
	}
}
