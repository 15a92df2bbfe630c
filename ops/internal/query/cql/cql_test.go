package cql_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

func ignore(*pipe.Batch) {}

func TestStateIsBounded(t *testing.T) {
	const tuples = 20000
	for text, fits := range map[string]bool{
		"select k, max(v), median(v), first(v), count(distinct v) from a [range 100] group by k": true,
		"rstream(select distinct k from a [rows 5] except select k from a [now])":                true,
		"dstream(select x.v from a [range 9 slide 3] x, a [range 50] y where x.k = y.k)":         true,
		"select k, avg(v), min(v), last(v) from a group by k":                                    true,
		"select x.v, y.v, lag(x.v) over (partition by x.k) from a x asof join a y on x.k = y.k":  true,
		"select * from a order by v desc limit 10":                                               true,
		"select k from a [range 50] where v not in (select v from a [rows 9])":                   true,
		"select x.v from a x anti join a y on x.v = y.v + 1000":                                  false,
		"select * from a [range 1 day]":                                                          false,
		"select * from a [partition by k rows 1000]":                                             false,
		"select count(*) from a group by v, k":                                                   false,
		"select median(v + k / 1000) from a":                                                     false,
		"select distinct k, v from a":                                                            false,
		"select x.v from a x, a y where x.k = y.k and x.v > 1000 + y.v":                          false,
	} {
		err := run(text, cql.Options{MaxState: 300 << 10}, ignore, readings(tuples, 1))
		if fits && err != nil || !fits && !errors.Is(err, relational.ErrBudget) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestProcessingIsRefusedUnlessAllowed(t *testing.T) {
	err := run("istream(select processing sink('x') * from a)", cql.Options{}, ignore, readings(1, 1))
	if err == nil || !strings.Contains(err.Error(), "not allowed") {
		t.Errorf("got %v", err)
	}
}

func TestStreamsExampleQueriesPlan(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/data/stream-suite/cql-queries")
	if err != nil {
		t.Skip("STREAM's suite is not in ../shared/data")
	}
	columns := []pipe.Column{{Name: "A", Type: pipe.Integer}, {Name: "B", Type: pipe.Integer},
		{Name: "C", Type: pipe.Float}, {Name: "D", Type: pipe.Text}}
	planned := 0
	for line := range strings.Lines(string(text)) {
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		var graph pipe.Graph
		planner := cql.NewPlanner(&graph, cql.Options{Script: true})
		planner.Input("S", graph.Source("S", feed{}), pipe.Schema{Columns: columns, Clock: pipe.Seconds})
		planner.Input("R", graph.Source("R", feed{}), pipe.Schema{Columns: columns, Clock: pipe.Seconds, Relation: true})
		q, err := cql.Parse(line)
		if err == nil {
			_, err = planner.Result(q)
		}
		if planned++; err != nil {
			t.Error(err)
		}
	}
	if planned != 25 {
		t.Errorf("found %d queries", planned)
	}
}

// FuzzQuery holds that no query causes a panic, in the parser, the planner or the run.
func FuzzQuery(f *testing.F) {
	for seed := range 40 {
		f.Add(newTrial(seed).text)
		f.Add(strings.ReplaceAll(dialect(newDraw(seed).text, inCQL), " c ", " b "))
	}
	f.Add("select a.* except (x), op from a [partition by a.x rows 2] where op = '+' group by 1 having y")
	f.Add("select *, sum(y) over (w rows 1 preceding) from a natural join b window w as (order by 1) fetch next row only")
	f.Add("select rstream(*) from (a union b) [now] intersect a")
	f.Fuzz(func(t *testing.T, text string) {
		lines := []string{"1,1,2", "1,,x", "2,1,2", "40,0,0"}
		err := run(text, cql.Options{MaxState: 1 << 20}, ignore, linesOf("ts,x,y", lines[2:], 1),
			linesOf("ts,x,y", lines, 9))
		if err != nil && strings.Contains(err.Error(), "internal error") {
			t.Error(err)
		}
	})
}
