// Package plan connects the CQL planner to a chain: it makes a query a stage, and lets a query call commands.
package plan

import (
	"os"
	"slices"
	"strings"
	"sync"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/spill"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Input is a named stream, with the files that it is read from, if they are known.
type Input struct {
	Name   string
	Stream pipe.Stream
	Table  bool // it is there from the start, whatever times it holds
	stage.Input
}

// arrange strips the tables of their timestamps, and returns the order in which inputs without timestamps are to be
// read: tables first, and last those on which windows count rows, so that what they are joined with is complete.
func arrange(p *stage.Plan, inputs []Input, countsRows func(name string) bool, options *cql.Options) []Input {
	var turns [3][]Input
	for _, in := range inputs {
		switch {
		case in.Table:
			in.Stream = p.Graph.Operator("", &relational.Final{Untimed: true}, in.Stream)
			turns[0], options.Tables = append(turns[0], in), append(options.Tables, in.Name)
		case countsRows(in.Name):
			turns[2] = append(turns[2], in)
		default:
			turns[1] = append(turns[1], in)
		}
	}
	return slices.Concat(turns[:]...)
}

// expand makes a query the stage being built, once the inputs' columns are known.
func expand(p *stage.Plan, inputs []Input, options cql.Options, build cql.Builder) {
	names, streams := make([]string, len(inputs)), make([]pipe.Stream, len(inputs))
	for i, in := range inputs {
		names[i], streams[i] = in.Name, in.Stream
	}
	options.AtEnd, options.Overflow = AtEnd(p), func() relational.Overflow { return new(spill.Rows) }
	if !p.Unattended {
		options.Sort = func(order []expr.Order) pipe.Operator { return NewSort(order, 64<<20) }
	}
	p.Output(cql.Expand(p.Graph, names, streams, options, build))
}

// CheckTable refuses standard input as a table, since nothing in the stream would show where it ends.
func CheckTable(file string) error {
	if file == input.Stdin {
		return pipe.Usagef("a table must be a file, and not standard input")
	}
	return nil
}

// Then makes a query the stage being built. The caller has checked it, and passes only the inputs that it reads.
func Then(p *stage.Plan, q *cql.Query, inputs []Input, options cql.Options) error {
	remembers := q.Stateful()
	// A processing operator is planned only once the columns are known, which is too late to ask it.
	q.Walk(func(inner *cql.Query) { remembers = remembers || inner.Processing != nil })
	if remembers {
		p.Remembers()
	}
	inputs = arrange(p, inputs, q.CountsRows, &options)
	if p.Explaining {
		return explain(p, q, inputs, options)
	}
	expand(p, inputs, options, func([]pipe.Schema) (*cql.Query, error) { return q, nil })
	return nil
}

// explain adds the operators at once. It reads the header of each input that is a regular file, and guesses the others.
func explain(p *stage.Plan, q *cql.Query, inputs []Input, options cql.Options) error {
	schemas := map[string]pipe.Schema{}
	for _, in := range inputs {
		if len(in.Files) == 0 {
			continue
		}
		if info, err := os.Stat(in.Files[0]); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if file, err := input.Open(in.Files[0], formats.Origin{Options: in.ReadOptions}); err == nil {
			schemas[strings.ToLower(in.Name)] = file.Schema()
			file.Close()
		}
	}
	q.AssumeSchemas(schemas)
	planner := cql.NewPlanner(p.Graph, options)
	for _, in := range inputs {
		schema := schemas[strings.ToLower(in.Name)]
		if in.Table {
			schema = pipe.Schema{Columns: schema.Columns}
		}
		planner.Input(in.Name, in.Stream, schema)
	}
	result, err := planner.Result(q)
	p.Output(result.Stream)
	return err
}

// ThenPair makes a query over the inputs "left" and "right" the stage being built. The last file is the right input.
// The previous stage, or else the other files, are the left. Table makes the right a table, whatever times it holds.
func ThenPair(p *stage.Plan, in stage.Input, table bool, options cql.Options, build cql.Builder) error {
	last := len(in.Files) - 1
	if last < 0 {
		return pipe.Usagef("name the file of the second input")
	}
	other, reading := in.Files[last:], in.ReadOptions
	in.Files = in.Files[:last]
	if !p.First() {
		in.ReadOptions = formats.ReadOptions{Time: in.Time} // the other flags are for the file
	}
	if other[0] == input.Stdin && p.First() && last == 0 {
		return pipe.Usagef("standard input cannot be both inputs")
	}
	if err := CheckTable(other[0]); err != nil && table {
		return err
	}
	left, err := p.Input(in)
	if err != nil {
		return err
	}
	right := p.Read(other, reading)
	if p.Explaining {
		p.Output(p.Graph.Operator(p.Name(), relational.Union{}, left, right))
		return nil
	}
	inputs := []Input{{Name: "left", Stream: left}, {Name: "right", Stream: right, Table: table}}
	inputs = arrange(p, inputs, func(string) bool { return false }, &options)
	expand(p, inputs, options, func(schemas []pipe.Schema) (*cql.Query, error) {
		if table { // which has come first
			schemas = []pipe.Schema{schemas[1], schemas[0]}
		}
		return build(schemas)
	})
	return nil
}

// AtEnd returns a function to call if the stage being built gives rows only when its input ends. It warns where this
// run will not get there.
func AtEnd(p *stage.Plan) func() {
	name := p.Name()
	return sync.OnceFunc(func() {
		if p.Suspends {
			p.Log.Warn(name + " gives its rows only when the stream ends; a run with source --drain ends it")
		}
	})
}

// From returns an entry of a from clause that reads an input.
func From(name string) cql.Source { return cql.Source{Query: &cql.Query{Name: name}} }
