package server

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// callable lists the processing operators that a query may call, with the flags it may set. None of them names a file.
var callable = map[string][]string{
	"iod": {"method", "every", "gap", "until", "station"},
	"od":  {"method", "arc", "gap", "until", "station"},
}

// plan builds the query's graph. The operators are added, and the columns checked, as soon as the graph runs.
func (q *query) plan(streams map[string]*stream) (*pipe.Graph, error) {
	tree, err := cql.Parse(q.typed)
	if err != nil {
		return nil, err
	}
	plan, err := stage.Chain{}.Plan(q.Env)
	if err != nil {
		return nil, err
	}
	var names []string
	var read []*stream
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		s := streams[name]
		names = append(names, s.Name)
		if tree.Reads(s.Name) {
			read = append(read, s)
			q.queues = append(q.queues, &postQueue{stream: s, query: q})
			q.driver.add(q.queues[len(q.queues)-1])
		}
	}
	options := cql.Options{NoDrain: true, MaxState: q.MaxState, Processing: q.processing(plan)}
	if options.Every, err = q.every(tree); err != nil {
		return nil, err
	}
	q.window = longestWindow(tree) + options.Every
	if err := tree.Check(names, options); err != nil {
		return nil, err
	}
	graph := plan.Graph
	var inputs []pipe.Stream
	for _, s := range q.driver.sources {
		inputs = append(inputs, graph.Operator("", &q.stopwatch, graph.Source("stream "+s.stream.Name, s)))
	}
	result := graph.Expand(func(aligned []pipe.Stream, schemas []pipe.Schema) (pipe.Stream, error) {
		planner := cql.NewPlanner(graph, options)
		for i, s := range read {
			planner.Input(s.Name, aligned[i], schemas[i])
		}
		result, err := planner.Result(tree)
		if err == nil && len(graph.Steps()) > maxSteps {
			err = fmt.Errorf("the query has more than the limit of %d operators", maxSteps)
		}
		if err != nil {
			return pipe.Stream{}, &pipe.UsageError{Cause: err} // so that the error is not placed in an input
		}
		return result.Stream, nil
	}, inputs...)
	graph.Sink("results", q.results, result)
	graph.Operator("", &q.notes, graph.Rejects())
	return graph, nil
}

// longestWindow gives how long after its time a row can still change a query's result.
func longestWindow(tree *cql.Query) (longest time.Duration) {
	tree.Walk(func(q *cql.Query) {
		for _, source := range q.From {
			if w := source.Window; w != nil {
				longest = max(longest, w.Range+w.Slide)
			}
		}
	})
	return longest
}

func (q *query) every(tree *cql.Query) (time.Duration, error) {
	var every stage.Duration
	if q.Every == "" {
		return 0, nil
	}
	if err := every.UnmarshalText([]byte(q.Every)); err != nil {
		return 0, fmt.Errorf("every: %w", err)
	}
	if every.Duration <= 0 || !tree.HasRstream() {
		return 0, errors.New("every must be longer than zero, and needs a query with rstream")
	}
	return every.Duration, nil
}

// processing returns the planner's hook, restricted to the callable operators and the server's own stations.
func (q *query) processing(plan *stage.Plan) func(cql.Call, cql.Table) (cql.Table, error) {
	add := q.Processing.Processing(plan, false)
	return func(call cql.Call, input cql.Table) (cql.Table, error) {
		flags, known := callable[call.Name]
		if !known {
			return cql.Table{}, errors.New("a query on a server can call only iod and od")
		}
		for _, arg := range call.Args {
			if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(arg, "--"+flag+"=") }) {
				return cql.Table{}, fmt.Errorf("a query on a server names no file, and can set only %s",
					strings.Join(flags, ", "))
			}
		}
		if q.Processing.Stations == "" {
			return cql.Table{}, errors.New("the server was started without --stations")
		}
		args := append([]string{call.Name, "--stations=" + q.Processing.Stations}, call.Args...)
		if _, err := q.Parse(args); err != nil {
			return cql.Table{}, err
		}
		return add(call, input)
	}
}

// stopwatch is an operator that forwards everything, and times how long the operators after it take, for --max-work.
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
