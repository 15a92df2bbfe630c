package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// callable lists the processing operators that a query may call, each with its flags that name no file.
var callable = map[string][]string{
	"iod": {"method", "every", "gap", "until", "station"},
	"od":  {"method", "arc", "gap", "until", "station"},
}

// plan builds the query's graph. Its operators are added, and its columns checked, as soon as it runs.
func (q *query) plan(streams map[string]*stream) (*pipe.Graph, error) {
	tree, err := cql.Parse(q.CQL)
	if err != nil {
		return nil, err
	}
	plan, err := stage.Chain{}.Plan(q.Env)
	if err != nil {
		return nil, err
	}
	var names []string
	var read []*stream
	for _, s := range inOrder(streams) {
		if names = append(names, s.Name); tree.Reads(s.Name) {
			read = append(read, s)
			q.intakes[s] = &intake{stream: s, query: q, wake: make(chan struct{}, 1), told: pipe.NoTime}
		}
	}
	options := cql.Options{NoDrain: true, MaxState: q.MaxState, Processing: q.processing(plan)}
	if options.Every, err = q.every(tree); err != nil {
		return nil, err
	}
	if err := tree.Check(names, options); err != nil {
		return nil, err
	}
	graph := plan.Graph
	var inputs []pipe.Stream
	for _, s := range read {
		inputs = append(inputs, graph.Operator("", &q.stopwatch, graph.Source("stream "+s.Name, q.intakes[s])))
	}
	result := graph.Expand(func(aligned []pipe.Stream, schemas []pipe.Schema) (pipe.Stream, error) {
		planner := cql.NewPlanner(graph, options)
		for i, s := range read {
			planner.Input(s.Name, aligned[i], schemas[i])
		}
		result, err := planner.Result(tree)
		if err == nil && len(graph.Steps()) > mostSteps {
			err = fmt.Errorf("the query has more than the limit of %d operators", mostSteps)
		}
		if err != nil {
			return pipe.Stream{}, &pipe.UsageError{Cause: err} // so that it is blamed on no input
		}
		return result.Stream, nil
	}, inputs...)
	graph.Sink("results", q.results, result)
	graph.Operator("", &q.notes, graph.Rejects())
	return graph, nil
}

func (q *query) every(tree *cql.Query) (time.Duration, error) {
	var every stage.Duration
	if q.Every == "" {
		return 0, nil
	}
	if err := every.UnmarshalText([]byte(q.Every)); err != nil {
		return 0, fmt.Errorf("every: %w", err)
	}
	reports := false
	tree.Walk(func(inner *cql.Query) { reports = reports || inner.Form == cql.Rstream })
	if every.Duration <= 0 || !reports {
		return 0, errors.New("every must be longer than zero, and needs a query with rstream")
	}
	return every.Duration, nil
}

// processing lets a query call only what is callable, with the stations that the server was given.
func (q *query) processing(plan *stage.Plan) func(cql.Call, cql.Table) (cql.Table, error) {
	add := q.Processing.Processing(plan, false)
	return func(call cql.Call, input cql.Table) (cql.Table, error) {
		flags, known := callable[call.Name]
		if !known {
			return cql.Table{}, errors.New("a query on a server can call only iod and od")
		}
		for _, arg := range call.Args {
			if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(arg, "--"+flag+"=") }) {
				return cql.Table{}, fmt.Errorf("a query on a server names no file, and can set only %s", strings.Join(flags, ", "))
			}
		}
		if q.Processing.Stations == "" {
			return cql.Table{}, errors.New("the server was started without --stations")
		}
		if _, err := q.Parse(slices.Concat([]string{call.Name, "--stations=" + q.Processing.Stations}, call.Args)); err != nil {
			return cql.Table{}, err
		}
		return add(call, input)
	}
}

// stopwatch passes everything on, and notes since when the rest of the graph has been working on it.
type stopwatch struct{ since atomic.Pointer[time.Time] }

func (*stopwatch) Open(inputs []pipe.Schema) ([]pipe.Schema, error) { return inputs, nil }

func (s *stopwatch) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	s.since.Store(new(time.Now()))
	out.Forward(0, batch)
	s.since.Store(nil)
	return nil
}

func (s *stopwatch) Advance(mark pipe.Mark, out *pipe.Output) error {
	s.since.Store(new(time.Now()))
	out.Mark(mark)
	s.since.Store(nil)
	return nil
}

func (s *stopwatch) elapsed() time.Duration {
	if since := s.since.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}
