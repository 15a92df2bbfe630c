package plan

import (
	"os"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Input is a named stream, with the files that it is read from, if they are known.
type Input struct {
	Name   string
	Stream pipe.Stream
	stage.Input
}

// Then makes a query the stage being built.
func Then(chain *stage.Plan, q *cql.Query, inputs []Input, options cql.Options) error {
	if q.Remembers() {
		chain.Remembers()
	}
	if chain.Explaining {
		return explain(chain, q, inputs, options)
	}
	named := make([]cql.Input, len(inputs))
	for i, in := range inputs {
		named[i] = cql.Input{Name: in.Name, Stream: in.Stream}
	}
	result, err := cql.Add(chain.Graph, q, named, options)
	chain.Output(result)
	return err
}

// explain plans at once, with the header of each input that is a plain file, and a guess at the others'.
func explain(chain *stage.Plan, q *cql.Query, inputs []Input, options cql.Options) error {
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
	planner := cql.NewPlanner(chain.Graph, options)
	for _, in := range inputs {
		planner.Input(in.Name, in.Stream, schemas[strings.ToLower(in.Name)])
	}
	result, err := planner.Result(q)
	chain.Output(result.Stream)
	return err
}

// ThenPair makes the stage being built a query over two inputs, left and right, that is written once
// their columns are known. The last file is the right; the stage before, or the other files, are the left.
func ThenPair(chain *stage.Plan, in stage.Input, options cql.Options, write func(left, right pipe.Schema) (*cql.Query, error)) error {
	last := len(in.Files) - 1
	if last < 0 {
		return pipe.Usagef("name the file of the second input")
	}
	other, reading := in.Files[last:], in.ReadOptions
	if in.Files = in.Files[:last]; !chain.First() {
		in.ReadOptions = formats.ReadOptions{Time: in.Time} // the other flags are for the file
	}
	if other[0] == input.Stdin && chain.First() && last == 0 {
		return pipe.Usagef("standard input cannot be both inputs")
	}
	left, err := chain.Input(in)
	if err != nil {
		return err
	}
	right := chain.Read(other, reading)
	if chain.Explaining {
		chain.Output(chain.Graph.Operator(chain.Name(), relational.Union{}, left, right))
		return nil
	}
	inputs := []cql.Input{{Name: "left", Stream: left}, {Name: "right", Stream: right}}
	chain.Output(cql.Expand(chain.Graph, inputs, options, func(schemas []pipe.Schema) (*cql.Query, error) { return write(schemas[0], schemas[1]) }))
	return nil
}

// From gives an entry of a from clause that reads an input.
func From(name string) cql.Source { return cql.Source{Query: &cql.Query{Name: name}} }
