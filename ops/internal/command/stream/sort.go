package stream

import (
	"errors"
	"io"

	"orbpipe/ops/internal/io/spill"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Sort is the sort command.
var Sort = stage.Command{
	Name:    "sort",
	Summary: "Put all rows in the order of some columns or expressions.",
	Help: "Each key may end in desc, and in nulls first. Rows that tie keep their order. The rows come once the input " +
		"has ended, and those that do not fit in memory wait in a temporary file, in TMPDIR.",
	Examples: []stage.Example{
		{About: "The strongest detections first", Shell: "orbpipe sort --by 'snr desc' " + envisat},
		{About: "By band of elevation, then by range", Shell: "orbpipe sort --by 'floor(elevation / 10), range' " + envisat},
	},
	New: func() stage.Stage { return new(sortOptions) },
}

type sortOptions struct {
	By     []string `required:"" sep:"none" placeholder:"KEYS" help:"The keys, such as 'station, snr desc'."`
	Memory int      `default:"64" placeholder:"MIB" help:"How many MiB of rows to hold in memory (default 64)."`
	stage.Input
}

func (o *sortOptions) Build(plan *stage.Plan) error {
	const mostMemory = 1 << 20 // MiB
	if o.Memory < 1 || o.Memory > mostMemory {
		return pipe.Usagef("--memory is in MiB, from 1 to %d", mostMemory)
	}
	if plan.Unattended {
		return pipe.Usagef("sort needs all its rows before it can give one, so it cannot follow a source that stays or " +
			"keeps a state: keep the stream with sink --append, and sort that file")
	}
	op := &sortOperator{sorter: spill.Sorter{Memory: o.Memory << 20}}
	for _, keys := range o.By {
		orders, err := expr.ParseWith(keys, func(p *expr.Parser) []expr.Order { return expr.CommaList(p, p.Order) })
		if err != nil {
			return err
		}
		op.orders = append(op.orders, orders...)
	}
	for _, order := range op.orders {
		if order.Value.Find(expr.Column) == nil {
			return order.Value.Pos.Usagef("this is the same for every row; a column's name goes bare or in backticks")
		}
	}
	plan.Remembers()
	return plan.Then(o.Input, op)
}

// sortOperator is not pipe.Stateful, since it never follows a source that keeps a state.
type sortOperator struct {
	orders []expr.Order
	sorter spill.Sorter

	keyOf expr.Key
	key   []byte
	tuple expr.Tuple
}

func (s *sortOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if inputs[0].Relation {
		return nil, errors.New("rows with op and op_time mean something only in their order, so sort takes none; " +
			"give the stage before it --final, or add istream")
	}
	c := expr.NewCompiler(inputs[0], false)
	s.keyOf = c.SortKey(s.orders)
	return inputs, c.Err()
}

func (s *sortOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) (err error) {
	for i := 0; i < batch.Len() && err == nil; i++ {
		s.tuple.Load(batch, i)
		s.key = s.keyOf(s.key[:0], &s.tuple)
		if fault := s.tuple.Fault(); fault != nil {
			err = out.Reject(s.tuple.Row, fault)
		} else {
			err = s.sorter.Add(s.tuple.Row, s.tuple.Stamp, s.key)
		}
	}
	return err
}

// Advance drops time marks, since the rows still to be given are older than any of them.
func (*sortOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (s *sortOperator) Finish(out *pipe.Output) error {
	defer s.sorter.Close()
	sorted, err := s.sorter.Sorted()
	for err == nil {
		if err = sorted.Fill(out.Next()); err == nil {
			err = out.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
