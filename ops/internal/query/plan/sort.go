package plan

import (
	"errors"
	"io"

	"orbpipe/ops/internal/io/spill"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// NewSort returns an operator that sorts all of its input. It holds so many bytes in memory, and the rest on disk.
func NewSort(orders []expr.Order, memory int) pipe.Operator {
	return &sortOperator{orders: orders, sorter: spill.Sorter{Memory: memory}}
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
