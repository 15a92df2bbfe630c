package plan

import (
	"cmp"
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

// Flags are passed on to each processing operator that accepts them.
type Flags struct {
	Stations string `placeholder:"FILE" help:"The sites, for processing operators such as iod and ecsdiod."`
	Station  string `placeholder:"NAME" help:"The station of rows that name none, for the same."`
}

// Processing returns the hook by which the planner adds a command as an operator. In a script, the command gets the
// tick as a first column, ts.
func (f Flags) Processing(p *stage.Plan, script bool) func(cql.Call, cql.Table) (cql.Table, error) {
	return func(call cql.Call, input cql.Table) (cql.Table, error) {
		args := f.commandLine(p, call)
		ticked := script && !input.Schema.Relation && input.Schema.Index(tickColumn) < 0
		entry := &ticksIn{Timestamp: relational.Timestamp{Name: tickColumn, Clock: pipe.Seconds}}
		if ticked {
			input = apply(p.Graph, entry, input)
		}
		schema, err := probe(p.Env, args, input.Schema)
		if err != nil {
			return cql.Table{}, err
		}
		result := cql.Table{Schema: schema, Relation: schema.Relation}
		if result.Stream, _, err = p.Branch(args, input.Stream); err == nil && script {
			result = apply(p.Graph, &ticksOut{entry: entry, added: ticked}, result)
		}
		return result, err
	}
}

func (f Flags) commandLine(p *stage.Plan, call cql.Call) []string {
	args := []string{call.Name}
	if f.Stations != "" {
		args = append(args, "--stations="+f.Stations)
	}
	if f.Station != "" {
		args = append(args, "--station="+f.Station)
	}
	if _, err := p.Parse(append(args, call.Args...)); err != nil {
		args = args[:1] // the command does not accept these flags, or has another fault that it will report
	}
	return append(args, call.Args...)
}

// apply adds an operator whose Open cannot fail.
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

// ticksOut moves the tick from its column back into the stamp, if the command kept that column. A relation has kept the
// tick as op_time.
type ticksOut struct {
	entry    *ticksIn
	added    bool
	column   int
	relation bool
}

func (t *ticksOut) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	t.relation = schema.Relation
	t.column = -1
	if at := schema.Index(tickColumn); at >= 0 && t.added {
		t.column, schema.Columns = at, slices.Delete(slices.Clone(schema.Columns), at, at+1)
		schema.Timestamp, schema.Clock = "", t.entry.clock
	} else if schema.Relation && !t.added {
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
			stamp.Time, _ = pipe.Seconds.Parse(row.Cell(t.column)) // NoTime is an error only where time is needed
		}
		to.EndRow(stamp)
	}
	return nil
}

// probe learns a command's output columns by running it on a header alone. It fails that run as soon as they are known,
// so that nothing the command writes is committed.
func probe(env stage.Env, args []string, input pipe.Schema) (pipe.Schema, error) {
	chain, err := env.Parse(args)
	if err != nil {
		return pipe.Schema{}, err
	}
	var output schemaProbe
	first, last := stage.Link{Args: args, Stage: Rows{Schema: input}}, stage.Link{Args: args, Stage: &output}
	chain = stage.Chain{Links: slices.Concat([]stage.Link{first}, chain.Links, []stage.Link{last})}
	env.Explaining, env.Log = false, slog.New(slog.DiscardHandler)
	_, err = chain.Run(context.Background(), env)
	if errors.Is(err, errProbed) {
		return output.schema, nil
	}
	return pipe.Schema{}, cmp.Or(err, pipe.Usagef("it gives no stream"))
}

// Rows is a source, and a first stage, that sends a header and one batch.
type Rows struct {
	Schema pipe.Schema
	Batch  pipe.Batch
}

// Build implements stage.Stage.
func (r Rows) Build(p *stage.Plan) error { return p.Source(r, formats.ReadOptions{}) }

// Traits implements pipe.Source.
func (Rows) Traits() pipe.Traits { return pipe.Traits{} }

// Run implements pipe.Source.
func (r Rows) Run(_ context.Context, feed *pipe.Feed) error {
	return cmp.Or(feed.Open(r.Schema, pipe.Place{}), feed.Send(&r.Batch))
}

var errProbed = errors.New("the columns are known")

// schemaProbe is a last stage that records its input's schema and then fails the run.
type schemaProbe struct{ schema pipe.Schema }

func (s *schemaProbe) Build(p *stage.Plan) error {
	stream, err := p.Input(stage.Input{})
	if err == nil {
		p.Graph.Expand(func(_ []pipe.Stream, schemas []pipe.Schema) (pipe.Stream, error) {
			s.schema = schemas[0]
			return pipe.Stream{}, &pipe.UsageError{Cause: errProbed}
		}, stream)
	}
	return err
}
