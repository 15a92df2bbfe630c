package planner

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomEvents(random *rand.Rand, count, keys int) []event {
	events := make([]event, count)
	for i := range events {
		value := pick(random, "", "0", strconv.Itoa(random.IntN(5)),
			strconv.FormatFloat(float64(random.IntN(2000)-999)/10, 'f', -1, 64))
		events[i] = event{pick(random, streamNames...), []string{strconv.Itoa(i), strconv.Itoa(random.IntN(keys)), value}}
	}
	return events
}

// randomExpression uses earlier parts again, so that plans have some to share.
func randomExpression(random *rand.Rand, depth int, parts *[]string) string {
	stream := pick(random, streamNames...)
	if depth == 0 {
		return pick(random, stream+".v", stream+".v", stream+".k", "2",
			pick(random, "sum", "avg", "max", "count", "median")+"("+stream+".v)", "min("+stream+".v * "+stream+".k)")
	}
	if len(*parts) > 0 && random.IntN(5) == 0 {
		return pick(random, *parts...)
	}
	form := pick(random, "(%s + %s)", "(%s * %s)", "(%s - %s)", "(%s / %s)", "coalesce(%s, %s)",
		"if(%s > 1, %s, %s)", "greatest(%s, %s, %s)", "abs(%s)", "cast(%s as integer)")
	var args []any
	for range strings.Count(form, "%s") {
		args = append(args, randomExpression(random, random.IntN(depth), parts))
	}
	*parts = append(*parts, fmt.Sprintf(form, args...))
	return (*parts)[len(*parts)-1]
}

// recomputer evaluates a whole expression on the latest items, and each aggregate function on its whole window.
type recomputer struct {
	rows      int
	windows   map[string][]pipe.Row
	used      []string
	summaries []func(dst []byte) []byte
	value     *expr.Expr
}

func newRecomputer(t fataler, text string, rows int) *recomputer {
	tree, err := expr.Parse(text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	r, all := &recomputer{rows: rows, windows: map[string][]pipe.Row{}}, new(network.Type)
	for _, name := range streamNames {
		if strings.Contains(text, name+".") {
			r.used, all.Fields = append(r.used, name), append(all.Fields, qualified(name).Fields...)
		}
	}
	tree = tree.Rewrite(func(n *expr.Node) *expr.Node {
		if n.Op != expr.Summary {
			return nil
		}
		stream := n.Find(expr.Column).Table
		r.summaries = append(r.summaries, func(dst []byte) []byte {
			fresh := relational.NewRunning(expr.NewCompiler(qualified(stream).Schema(), false), n)
			for _, row := range r.windows[stream] {
				fresh.Change(1, &expr.Tuple{Row: row})
			}
			return fresh.Append(dst)
		})
		all.Fields = append(all.Fields, network.Field{Name: strconv.Itoa(len(all.Fields)),
			Kind: network.SummaryKind(n.Text, network.Double)})
		return all.Column(len(all.Fields) - 1)
	})
	c := expr.NewCompiler(all.Schema(), false)
	if r.value = c.Compile(tree); c.Err() != nil {
		t.Fatalf("%v", c.Err())
	}
	return r
}

func qualified(streams ...string) *network.Type {
	all := new(network.Type)
	for _, stream := range streams {
		for _, field := range itemType.Fields {
			all.Fields = append(all.Fields, network.Field{Name: stream + "." + field.Name, Kind: field.Kind})
		}
	}
	return all
}

func rowOf(cells []string) pipe.Row {
	var batch pipe.Batch
	for _, cell := range cells {
		batch.AppendString(cell)
	}
	return batch.Pending()
}

func (r *recomputer) results(events []event) []string {
	var results []string
	var latest pipe.Batch
	clear(r.windows)
	for _, e := range events {
		if !slices.Contains(r.used, e.stream) {
			continue
		}
		window := r.windows[e.stream]
		window = append(window, rowOf(e.cells))
		if r.windows[e.stream] = window[max(0, len(window)-r.rows):]; len(r.windows) < len(r.used) {
			continue
		}
		latest.Reset()
		for _, name := range r.used {
			latest.AppendCells(r.windows[name][len(r.windows[name])-1], 0, len(itemType.Fields))
		}
		for _, summary := range r.summaries {
			latest.EndCell(summary(latest.BeginCell()))
		}
		results = append(results, e.cells[0]+","+string(r.value.Append(nil, &expr.Tuple{Row: latest.Pending()})))
	}
	return results
}

func TestPathsEqualRecomputingTheExpressionAfterEachItem(t *testing.T) {
	compared := 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		text := randomExpression(random, 4, new([]string)) + " + " + pick(random, streamNames...) + ".v * 0.5"
		rows, events := 1+random.IntN(4), randomEvents(random, 40, 5)
		root, err := Expression(text, streamsWith(rows))
		var got []string
		runPaths(t, checked(t, root, err), events,
			func(row pipe.Row, _ pipe.Stamp) { got = append(got, string(row.AppendCSV(nil))) })
		want := newRecomputer(t, text, rows).results(events)
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s\n got %v\nwant %v\n%s", seed, text, got, want, root.XML())
		}
		compared += len(slices.DeleteFunc(want, func(result string) bool { return strings.HasSuffix(result, ",") }))
	}
	if compared < 2000 {
		t.Errorf("only %d results were not null", compared)
	}
}

func TestAnItemRecomputesOnlyWhatItChanges(t *testing.T) {
	root, err := Expression("(x.v * y.v) / (x.v * y.v + sqrt(z.v ^ 2 + z.k ^ 2))", streamsWith(0))
	computed := map[string]int{}
	for _, step := range checked(t, root, err).Steps() {
		if step.Name == "arithmetic" {
			computed[step.Items[len(step.Items)-1].Name]++
		}
	}
	// The product is computed for x and for y, once each; the root for z alone; the sum and the quotient for all three.
	if got, want := fmt.Sprint(computed), "map[m1:2 m2:1 m3:3 m4:3]"; got != want {
		t.Errorf("got %s, want %s\n%s", got, want, root.XML())
	}
}

func BenchmarkExpression(b *testing.B) {
	events := randomEvents(rand.New(rand.NewPCG(1, 1)), 20_000, 100)
	for _, c := range [][2]string{{"latest", "(x.v * y.v) + (x.v * z.v)"},
		{"windows", "(x.v * avg(y.v)) + (x.v * avg(z.v))"}} {
		const rows = 100
		b.Run(c[0]+"/paths", func(b *testing.B) {
			root, err := Expression(c[1], streamsWith(rows))
			stage := checked(b, root, err)
			measure(b, len(events), func() {
				runPaths(b, stage, events, func(pipe.Row, pipe.Stamp) {})
			})
		})
		b.Run(c[0]+"/recompute", func(b *testing.B) {
			r := newRecomputer(b, c[1], rows)
			measure(b, len(events), func() {
				r.results(events)
			})
		})
	}
}
