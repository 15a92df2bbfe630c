package query

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// Run runs a script of continuous queries in the format of Stanford STREAM's Generic Client.
var Run = stage.Command{
	Name:    "run",
	Summary: "Run a script of continuous queries, as Stanford STREAM's Generic Client does.",
	Help: "A script is made of pairs of lines: table and source, vquery and vtable, query and dest. Paths are " +
		"relative to the working directory. Sources and dests are in STREAM's formats, or in any of orbpipe's.",
	Examples: []stage.Example{
		{About: "Big numbers as they enter and leave a window",
			Shell: "orbpipe run testdata/examples/big-numbers.cql && cat new_big_numbers.txt"},
	},
	New: func() stage.Stage { return new(runOptions) },
}

type runOptions struct {
	Script   string `arg:"" help:"The script, in UTF-8 or with a byte-order mark."`
	Encoding string `placeholder:"NAME" help:"The encoding of the sources, such as windows-1252 (default: UTF-8)."`
	Log      string `short:"l" placeholder:"FILE" help:"Write the plan to this file."`
	Config   string `short:"c" placeholder:"FILE" help:"STREAM's configuration. Its keys are read, and have no effect."`
	NoDrain  bool   `help:"Stop the clock at the last input."`
	plan.Flags
}

func (o *runOptions) Build(p *stage.Plan) error {
	if !p.First() {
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
	if !slices.ContainsFunc(entries, func(e scriptEntry) bool { return e.table == nil }) {
		return pipe.Usagef("%s has no query", o.Script)
	}
	if err := o.readConfig(p); err != nil {
		return err
	}
	settings := cql.Options{Script: true, NoDrain: o.NoDrain, Processing: o.Processing(p, true)}
	b := scriptBuilder{p, cql.NewPlanner(p.Graph, settings), formats.ReadOptions{Encoding: o.Encoding}}
	if err := b.build(entries); err != nil {
		return err
	}
	return o.writeLog(p)
}

// readText reads a small text file that is not a source: a script, a configuration or a token.
func readText(path string) (string, error) {
	const maxBytes = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err != nil || len(data) == maxBytes {
		return "", fmt.Errorf("%s: it is not a text file of under 16 MiB", path)
	}
	text, err := formats.Text(bytes.NewReader(data), "")
	if err == nil {
		data, err = io.ReadAll(text)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w (--encoding does not apply to this file)", path, err)
	} else if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s: it is not a text file", path)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

func (o *runOptions) readConfig(p *stage.Plan) error {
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
			p.Log.Warn(fmt.Sprintf("%s:%d: STREAM has no key %s", o.Config, i+1, key))
		}
	}
	return err
}

// writeLog adds the list of operators to the graph as a small table, so that --log is written as any other file is.
func (o *runOptions) writeLog(p *stage.Plan) error {
	if o.Log == "" || p.Explaining {
		return nil
	}
	steps := plan.Rows{Schema: pipe.NewSchema("step", "operator", "reads")}
	for _, step := range p.Graph.Steps() {
		steps.Batch.AppendNumber(float64(step.ID))
		steps.Batch.AppendStrings(step.Name, strings.Trim(fmt.Sprint(step.Inputs), "[]"))
		steps.Batch.EndRow(pipe.Stamp{Time: pipe.NoTime})
	}
	return p.SideFile("--log", o.Log, formats.WriteOptions{}, p.Graph.Source("plan", steps))
}

// scriptBuilder adds the entries of a script to a plan.
type scriptBuilder struct {
	*stage.Plan
	planner *cql.Planner
	reading formats.ReadOptions
}

func (b scriptBuilder) build(entries []scriptEntry) error {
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

func (b scriptBuilder) checkNew(t *scriptTable) error {
	if b.planner.Defined(t.name.Text) {
		return t.name.Pos.Usagef("%s is registered twice", t.name.Text)
	}
	return nil
}

func (b scriptBuilder) sources(entries []scriptEntry) error {
	var tables []*scriptTable
	var streams []pipe.Stream
	for _, e := range entries {
		if e.query == nil {
			files := &input.Files{Paths: []string{e.path}, Options: b.reading, Host: b.Plan}
			source := b.Graph.Source("source "+e.path, &tableSource{e.table, files})
			typed := b.Graph.Operator("table "+e.table.name.Text, &tableTypes{table: e.table, byName: true}, source)
			tables, streams = append(tables, e.table), append(streams, typed)
		}
	}
	if len(tables) == 0 {
		return nil
	}
	together := b.Graph.Operator("", tableMerge{tables}, streams...)
	for i, t := range tables {
		if err := b.checkNew(t); err != nil {
			return err
		}
		b.planner.Input(t.name.Text, together.Output(i), t.schema())
	}
	return nil
}

func (b scriptBuilder) view(e scriptEntry) error {
	if err := b.checkNew(e.table); err != nil {
		return err
	}
	result, err := b.planner.Plan(e.query)
	if err != nil {
		return &pipe.UsageError{Cause: err} // a script declares its columns, so no other data would cure it
	}
	name := e.table.name
	if result.Relation && !e.table.relation {
		b.Log.Warn(fmt.Sprintf("%s:%d: %s is registered as a stream, but its query gives a relation, and so it is one",
			name.Pos.Source.Name, name.Pos.Line(), name.Text))
	}
	declared := &tableTypes{table: e.table}
	schemas, err := declared.Open([]pipe.Schema{result.Schema})
	if err != nil {
		return err
	}
	stream := b.Graph.Operator("view "+name.Text, declared, result.Stream)
	relation := result.Relation || e.table.relation
	b.planner.Define(name.Text, cql.Table{Stream: stream, Schema: schemas[0], Relation: relation})
	return nil
}

func (b scriptBuilder) dest(e scriptEntry) error {
	result, err := b.planner.Result(e.query)
	if err != nil {
		return &pipe.UsageError{Cause: err}
	}
	stream, writing := result.Stream, formats.WriteOptions{Format: "stream"}
	if formats.ChosenBy(e.path) {
		writing.Format = ""
		if !result.Schema.Relation {
			stream = b.Graph.Operator("", &relational.Timestamp{}, stream)
		}
	}
	if b.Explaining {
		b.Graph.Sink("dest "+e.path, output.NewStream(os.Stdout, writing), stream) // its folder need not exist yet
		return nil
	}
	return b.SideFile("dest", e.path, writing, stream)
}
