package cql_test

import (
	"cmp"
	"context"
	"strings"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/pipe"
)

// feed is a source that calls a function for the tuples of each batch, until that gives false.
type feed struct {
	schema pipe.Schema
	fill   func(*pipe.Batch) (more bool)
}

func (feed) Traits() pipe.Traits { return pipe.Traits{} }

func (f feed) Run(_ context.Context, to *pipe.Feed) error {
	return cmp.Or(f.send(to), to.Mark(pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: "file"}, Quiet: true}))
}

func (f feed) send(to *pipe.Feed) error {
	err := to.Open(f.schema, pipe.Place{})
	for more := true; more && err == nil; {
		batch := to.Batch()
		more = f.fill(batch)
		err = to.Send(batch)
	}
	return err
}

// linesOf is a source of lines of CSV, with any ts first, in batches of one size.
func linesOf(header string, lines []string, size int) feed {
	schema := pipe.NewSchema(strings.Split(header, ",")...)
	return feed{schema, func(batch *pipe.Batch) bool {
		for ; batch.Len() < size && len(lines) > 0; lines = lines[1:] {
			batch.AppendLine([]byte(lines[0]))
			t := pipe.NoTime
			if schema.Clock != pipe.NoClock {
				t, _ = pipe.Seconds.Parse(batch.Pending().Cell(0))
			}
			batch.EndRow(pipe.Stamp{Time: t})
		}
		return len(lines) > 0
	}}
}

// drain is an operator that shows each batch to a function.
type drain func(*pipe.Batch)

func (drain) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (d drain) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	d(batch)
	return nil
}

// run runs a query over sources named a, b and so on.
func run(text string, options cql.Options, see drain, sources ...pipe.Source) error {
	return runInto(text, options, see, sources...)
}

func runInto(text string, options cql.Options, see pipe.Operator, sources ...pipe.Source) error {
	q, err := cql.Parse(text)
	if err != nil {
		return err
	}
	var graph pipe.Graph
	var names []string
	var inputs []pipe.Stream
	for i, source := range sources {
		if name := string(rune('a' + i)); q.Reads(name) {
			names, inputs = append(names, name), append(inputs, graph.Source(name, source))
		}
	}
	result := cql.Expand(&graph, names, inputs, options, func([]pipe.Schema) (*cql.Query, error) { return q, nil })
	graph.Operator("see", see, result)
	_, err = graph.Run(context.Background(), pipe.Options{})
	return err
}
