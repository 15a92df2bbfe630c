package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Run is the run command.
var Run = stage.Command{
	Name:    "run",
	Summary: "Run a script of continuous queries, as Stanford STREAM's Generic Client does.",
	Help: "A script is made of pairs of lines: table and source, vquery and vtable, query and dest. Paths are relative to the working " +
		"directory. Sources and dests are in STREAM's formats, or in any of orbpipe's.",
	Examples: []stage.Example{
		{About: "Big numbers as they enter and leave a window", Shell: "orbpipe run testdata/examples/big-numbers.cql && cat new_big_numbers.txt"},
	},
	New: func() stage.Stage { return new(runOptions) },
}

type runOptions struct {
	Script     string     `arg:"" help:"The script."`
	Log        string     `short:"l" placeholder:"FILE" help:"Write the plan to this file."`
	Config     string     `short:"c" placeholder:"FILE" help:"STREAM's configuration. Its keys are read, and have no effect."`
	NoDrain    bool       `help:"Stop the clock at the last input."`
	Processing plan.Flags `embed:""`
}

func (o *runOptions) Build(chain *stage.Plan) error {
	if !chain.First() {
		return pipe.Usagef("run reads the sources of its script, so it cannot follow another stage")
	}
	text, err := readText(o.Script)
	if err != nil {
		return err
	}
	entries, err := parseScript(&expr.Source{Name: o.Script, Text: text})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries, func(e entry) bool { return e.table == nil }) {
		return pipe.Usagef("%s has no query", o.Script)
	}
	if err := o.readConfig(chain); err != nil {
		return err
	}
	settings := cql.Options{Script: true, NoDrain: o.NoDrain, Processing: o.Processing.Processing(chain, true)}
	b := builder{chain, cql.NewPlanner(chain.Graph, settings)}
	if err := b.build(entries); err != nil {
		return err
	}
	return o.writeLog(chain)
}

// decoded gives UTF-8 for text that starts with a byte order mark, and any other bytes as they are.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// readText reads a small file, however an editor saved it.
func readText(path string) (string, error) {
	const most = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := io.ReadAll(io.LimitReader(decoded(file), most))
	if err != nil || len(text) == most || bytes.IndexByte(text, 0) >= 0 {
		return "", fmt.Errorf("%s: it is not a text file of under 16 MiB", path)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

func (o *runOptions) readConfig(chain *stage.Plan) error {
	if o.Config == "" {
		return nil
	}
	text, err := readText(o.Config)
	known := []string{"MEMORY_SIZE", "QUEUE_SIZE", "SHARED_QUEUE_SIZE", "INDEX_THRESHOLD", "RUN_TIME", "CPU_SPEED"}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		key, _, assigned := strings.Cut(line, "=")
		switch key = strings.TrimSpace(key); {
		case !assigned && key != "":
			return pipe.Usagef("%s:%d: expected KEY = VALUE", o.Config, i+1)
		case assigned && !slices.Contains(known, strings.ToUpper(key)):
			chain.Log.Warn(fmt.Sprintf("%s:%d: STREAM has no key %s", o.Config, i+1, key))
		}
	}
	return err
}

// writeLog adds the plan to the graph as a small table, so that it is written as any other file is.
func (o *runOptions) writeLog(chain *stage.Plan) error {
	if o.Log == "" || chain.Explaining {
		return nil
	}
	steps := chain.Graph.Source("plan", listing(chain.Graph.Steps()))
	return chain.SideFile("--log", o.Log, formats.WriteOptions{}, steps)
}

type builder struct {
	chain   *stage.Plan
	planner *cql.Planner
}

func (b builder) build(entries []entry) error {
	if err := b.sources(entries); err != nil {
		return err
	}
	written := map[string]bool{}
	for _, e := range entries {
		var err error
		switch path := filepath.Clean(e.path); {
		case e.query == nil:
		case e.table != nil:
			err = b.view(e)
		case written[path] && path != input.Stdin && !strings.HasPrefix(path, "/dev/"):
			err = e.pos.Usagef("another query writes this file too")
		default:
			written[path], err = true, b.dest(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b builder) checkNew(t *table) error {
	if b.planner.Defined(t.name.Text) {
		return t.name.Pos.Usagef("%s is registered twice", t.name.Text)
	}
	return nil
}

func (b builder) sources(entries []entry) error {
	graph := b.chain.Graph
	var tables []*table
	var streams []pipe.Stream
	for _, e := range entries {
		if e.query == nil {
			source := graph.Source("source "+e.path, &dataSource{e.table, &input.Files{Paths: []string{e.path}, Host: b.chain}})
			tables, streams = append(tables, e.table), append(streams, graph.Operator("table "+e.table.name.Text, &declare{table: e.table, byName: true}, source))
		}
	}
	if len(tables) == 0 {
		return nil
	}
	together := graph.Operator("", abreast{tables}, streams...)
	for i, t := range tables {
		if err := b.checkNew(t); err != nil {
			return err
		}
		b.planner.Input(t.name.Text, together.Output(i), t.schema())
	}
	return nil
}

func (b builder) view(e entry) error {
	if err := b.checkNew(e.table); err != nil {
		return err
	}
	result, err := b.planner.Plan(e.query)
	if err != nil {
		return asUsage(err)
	}
	name := e.table.name
	if result.Relation && !e.table.relation {
		b.chain.Log.Warn(fmt.Sprintf("%s:%d: %s is registered as a stream, but its query gives a relation, and so it is one", name.Pos.Source.Name, name.Pos.Line(), name.Text))
	}
	declared := &declare{table: e.table}
	schemas, err := declared.Open([]pipe.Schema{result.Schema})
	if err != nil {
		return err
	}
	stream := b.chain.Graph.Operator("view "+name.Text, declared, result.Stream)
	b.planner.Define(name.Text, cql.Table{Stream: stream, Schema: schemas[0], Relation: result.Relation || e.table.relation})
	return nil
}

// asUsage marks a fault of planning. A script declares its columns, so no other input would mend it.
func asUsage(err error) error { return &pipe.UsageError{Cause: err} }

func (b builder) dest(e entry) error {
	result, err := b.planner.Result(e.query)
	if err != nil {
		return asUsage(err)
	}
	stream, writing := result.Stream, formats.WriteOptions{Format: "stream"}
	if formats.ChosenBy(e.path) {
		if writing.Format = ""; !result.Schema.Relation {
			stream = b.chain.Graph.Operator("", &relational.Timestamp{}, stream)
		}
	}
	if b.chain.Explaining {
		b.chain.Graph.Sink("dest "+e.path, output.NewStream(os.Stdout, writing), stream) // its folder need not exist yet
		return nil
	}
	return b.chain.SideFile("dest", e.path, writing, stream)
}

// listing is a source of a row for each step of a plan.
type listing []pipe.Step

func (listing) Traits() pipe.Traits { return pipe.Traits{} }

func (l listing) Run(_ context.Context, feed *pipe.Feed) error {
	batch := feed.Batch()
	for _, step := range l {
		batch.AppendNumber(float64(step.ID))
		batch.AppendString(step.Name)
		batch.AppendString(strings.Trim(fmt.Sprint(step.Inputs), "[]"))
		batch.EndRow(pipe.Stamp{Time: pipe.NoTime})
	}
	if err := feed.Open(pipe.NewSchema("step", "operator", "reads"), pipe.Place{}); err != nil {
		return err
	}
	return feed.Send(batch)
}
