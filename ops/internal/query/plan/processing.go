// Package plan joins the CQL planner to a chain: it lets queries call commands, and lets explain see their plans.
package plan

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Flags are handed on to each processing operator that takes them.
type Flags struct {
	Stations string `placeholder:"FILE" help:"The sites, for processing operators such as iod and ecsdiod."`
	Station  string `placeholder:"NAME" help:"The station of rows that name none, for the same."`
}

// Processing gives the planner's way to call a command. In a script, the tick goes to it as a first column, ts.
func (f Flags) Processing(chain *stage.Plan, script bool) func(cql.Call, cql.Table) (cql.Table, error) {
	return func(call cql.Call, input cql.Table) (cql.Table, error) {
		args := f.commandLine(chain, call)
		ticked := script && !input.Schema.Relation && input.Schema.Index(tickColumn) < 0
		entry := &ticksIn{Timestamp: relational.Timestamp{Name: tickColumn, Clock: pipe.Seconds}}
		if ticked {
			input = apply(chain.Graph, entry, input)
		}
		schema, err := probe(chain.Env, args, input.Schema)
		if err != nil {
			return cql.Table{}, err
		}
		result := cql.Table{Schema: schema, Relation: schema.Relation}
		if result.Stream, _, err = chain.Branch(args, input.Stream); err == nil && script {
			result = apply(chain.Graph, &ticksOut{entry: entry, added: ticked}, result)
		}
		return result, err
	}
}

func (f Flags) commandLine(chain *stage.Plan, call cql.Call) []string {
	args := []string{call.Name}
	if f.Stations != "" {
		args = append(args, "--stations="+f.Stations)
	}
	if f.Station != "" {
		args = append(args, "--station="+f.Station)
	}
	if _, err := chain.Parse(append(args, call.Args...)); err != nil {
		args = args[:1] // it does not take them, or has a fault of its own to report
	}
	return append(args, call.Args...)
}

// apply adds an operator that takes any columns.
func apply(graph *pipe.Graph, operator pipe.Operator, t cql.Table) cql.Table {
	schemas, _ := operator.Open([]pipe.Schema{t.Schema})
	t.Stream, t.Schema = graph.Operator("", operator, t.Stream), schemas[0]
	return t
}

const tickColumn = "ts"

// ticksIn writes the tick into a column, and notes the clock that it came with.
type ticksIn struct {
	relational.Timestamp
	clock pipe.Clock
}

func (t *ticksIn) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	t.clock = inputs[0].Clock
	return t.Timestamp.Open(inputs)
}

// ticksOut takes the tick back from its column, if the command has left that. A relation has kept it as op_time.
type ticksOut struct {
	entry    *ticksIn
	added    bool
	column   int
	relation bool
}

func (t *ticksOut) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	t.relation = schema.Relation
	if t.column = schema.Index(tickColumn); t.column >= 0 && t.added {
		schema.Columns, schema.Timestamp, schema.Clock = slices.Delete(slices.Clone(schema.Columns), t.column, t.column+1), "", t.entry.clock
	} else if t.column = -1; schema.Relation && !t.added {
		schema.Timestamp, schema.Clock = "", pipe.Seconds
	}
	return []pipe.Schema{schema}, nil
}

func (t *ticksOut) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if t.column < 0 {
		out.Forward(0, batch)
		return nil
	}
	for i := range batch.Len() {
		row, stamp, to := batch.Row(i), batch.Stamp(i), out.Next()
		to.AppendCells(row, 0, t.column)
		to.AppendCells(row, t.column+1, row.Len())
		if !t.relation {
			stamp.Time, _ = pipe.Seconds.Parse(row.Cell(t.column)) // only operators that need it complain
		}
		to.EndRow(stamp)
	}
	return nil
}

// probe learns the columns that a command gives, by running it on a header alone. That run is made
// to fail as soon as they are known, so that nothing it may write is kept.
func probe(env stage.Env, args []string, input pipe.Schema) (pipe.Schema, error) {
	chain, err := env.Parse(args)
	if err != nil {
		return pipe.Schema{}, err
	}
	var output catcher
	chain = stage.Chain{Links: slices.Concat([]stage.Link{{Args: args, Stage: header(input)}}, chain.Links, []stage.Link{{Args: args, Stage: &output}})}
	env.Explaining, env.Log = false, slog.New(slog.DiscardHandler)
	switch _, err = chain.Run(context.Background(), env); {
	case errors.Is(err, errCaught):
		return output.schema, nil
	case err == nil:
		return pipe.Schema{}, pipe.Usagef("it gives no stream")
	default:
		return pipe.Schema{}, err
	}
}

// header is a stage and a source of a header without tuples.
type header pipe.Schema

func (h header) Build(chain *stage.Plan) error { return chain.Source(h, formats.ReadOptions{}) }

func (header) Traits() pipe.Traits { return pipe.Traits{} }

func (h header) Run(_ context.Context, feed *pipe.Feed) error {
	return feed.Open(pipe.Schema(h), pipe.Place{})
}

var errCaught = errors.New("the columns are known")

// catcher is a stage and an operator that keeps the schema it is opened with.
type catcher struct{ schema pipe.Schema }

func (c *catcher) Build(chain *stage.Plan) error {
	stream, err := chain.Input(stage.Input{})
	if err == nil {
		chain.Graph.Operator("", c, stream)
	}
	return err
}

func (c *catcher) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	c.schema = inputs[0]
	return nil, &pipe.UsageError{Cause: errCaught}
}

func (*catcher) Push(int, *pipe.Batch, *pipe.Output) error { return nil }
