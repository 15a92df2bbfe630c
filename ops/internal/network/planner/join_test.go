package planner

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

func randomQuery(random *rand.Rand) string {
	aliases := []string{"a", "b", "c", "d"}[:2+random.IntN(3)]
	column := func() string { return pick(random, aliases...) + pick(random, ".k", ".v") }
	var from []string
	for _, alias := range aliases {
		from = append(from, pick(random, streamNames...)+pick(random, " [rows 1]", " [rows 3]", " [range 4s]",
			" [range 7s]", " [now]", "")+" as "+alias)
	}
	where := []string{"true"}
	for range random.IntN(4) {
		where = append(where, column()+pick(random, " = ", " = ", " <= ", " + 1 <> ")+column())
	}
	return fmt.Sprintf("select %s as p, %s * %s as q from %s where %s", column(), column(), column(),
		strings.Join(from, ", "), strings.Join(where, " and "))
}

// rejoiner joins whole windows by nested loops, testing each condition as soon as its sides are chosen.
type rejoiner struct {
	query      *cql.Query
	conditions [][]func(*expr.Tuple) expr.Truth // by side
	items      []*expr.Expr
	windows    [][]pipe.Row
	rows       []pipe.Batch
}

func newRejoiner(t fataler, text string) *rejoiner {
	q, err := cql.Parse(text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	r, left := &rejoiner{query: q, windows: make([][]pipe.Row, len(q.From)), rows: make([]pipe.Batch, len(q.From))},
		q.Where.Conjuncts()
	var aliases []string
	for side, source := range q.From {
		aliases, r.conditions = append(aliases, source.Alias), append(r.conditions, nil)
		left = slices.DeleteFunc(left, func(part *expr.Node) bool {
			c := expr.NewCompiler(qualified(aliases...).Schema(), false)
			if condition := c.Condition(part); c.Err() == nil {
				r.conditions[side] = append(r.conditions[side], condition)
			}
			return c.Err() == nil
		})
	}
	for _, item := range q.Items {
		r.items = append(r.items, expr.NewCompiler(qualified(aliases...).Schema(), false).Compile(item.Value))
	}
	return r
}

// after takes the event of a second, and gives the relation then.
func (r *rejoiner) after(second int, e event) map[string]int {
	for side, source := range r.query.From {
		if source.Query.Name == e.stream {
			r.windows[side] = append(r.windows[side], rowOf(e.cells))
		}
		for w := source.Window; w != nil && len(r.windows[side]) > 0; r.windows[side] = r.windows[side][1:] {
			entered, _ := pipe.ParseNumber(r.windows[side][0].Cell(0))
			if age := time.Duration(second-int(entered)) * time.Second; w.Now && age == 0 || age < w.Range ||
				len(r.windows[side]) <= w.Rows {
				break
			}
		}
	}
	relation := map[string]int{}
	r.extend(0, rowOf(nil), relation)
	return relation
}

func (r *rejoiner) extend(side int, before pipe.Row, relation map[string]int) {
	t := &expr.Tuple{Row: before}
	if side == len(r.windows) {
		relation[string(r.items[1].Append(append(r.items[0].Append(nil, t), ','), t))]++
		return
	}
	for _, row := range r.windows[side] {
		batch := &r.rows[side]
		batch.Reset()
		batch.AppendCells(before, 0, before.Len())
		batch.AppendCells(row, 0, row.Len())
		t.Row = batch.Pending()
		if !slices.ContainsFunc(r.conditions[side],
			func(holds func(*expr.Tuple) expr.Truth) bool { return holds(t) != expr.True }) {
			r.extend(side+1, t.Row, relation)
		}
	}
}

func TestPathsEqualRecomputingTheJoinAfterEachItem(t *testing.T) {
	type change struct {
		row  string
		sign int
		at   pipe.Time
	}
	compared := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		text, events := randomQuery(random), randomEvents(random, 30, 3)
		root, err := Query(text, streamsWith(0))
		stage := checked(t, root, err)
		if !stage.Exits[0].Signed {
			continue // without a window, the result is a stream that says no times
		}
		var changes []change
		runPaths(t, stage, events, func(row pipe.Row, stamp pipe.Stamp) {
			changes = append(changes, change{string(row.AppendCSV(nil)),
				map[bool]int{false: 1, true: -1}[stamp.Retract], stamp.Time})
		})
		got, reference := map[string]int{}, newRejoiner(t, text)
		for second, e := range events {
			for ; len(changes) > 0 && changes[0].at <= pipe.Time(second)*1e9; changes = changes[1:] {
				if got[changes[0].row] += changes[0].sign; got[changes[0].row] < 0 {
					t.Fatalf("seed %d: %s: %s is withdrawn, but was never given", seed, text, changes[0].row)
				}
			}
			maps.DeleteFunc(got, func(_ string, count int) bool { return count == 0 })
			if want := reference.after(second, e); !maps.Equal(got, want) {
				t.Fatalf("seed %d: %s: at %d\n got %v\nwant %v\n%s", seed, text, second, got, want, root.XML())
			}
			compared += len(got)
		}
	}
	if compared < 5000 {
		t.Errorf("only %d rows were compared", compared)
	}
}

func BenchmarkJoin(b *testing.B) {
	const text = "select x.k as k, x.v * y.v + z.v as v " +
		"from x [rows 100], y [rows 100], z [rows 100] where x.k = y.k and y.k = z.k"
	events := randomEvents(rand.New(rand.NewPCG(1, 1)), 2000, 100)
	b.Run("paths", func(b *testing.B) {
		root, err := Query(text, streamsWith(0))
		stage := checked(b, root, err)
		measure(b, len(events), func() {
			runPaths(b, stage, events, func(pipe.Row, pipe.Stamp) {})
		})
	})
	b.Run("recompute", func(b *testing.B) {
		measure(b, len(events), func() {
			r := newRejoiner(b, text)
			for second, e := range events {
				r.after(second, e)
			}
		})
	})
}
