package relational

import (
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Filter passes the tuples for which a condition is true.
type Filter struct {
	Condition *expr.Node
	Typed     bool // as for expr.NewCompiler

	holds      func(*expr.Tuple) expr.Truth
	tuple      expr.Tuple
	rejections rejections
}

// Reopens implements pipe.Reopener.
func (*Filter) Reopens() bool { return true }

// Open implements pipe.Operator.
func (f *Filter) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	c := expr.NewCompiler(inputs[0], f.Typed)
	f.holds, f.rejections.relation = c.Condition(f.Condition), inputs[0].Relation
	return inputs, c.Err()
}

// Push implements pipe.Operator.
func (f *Filter) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	first, t := 0, &f.tuple // the run of tuples that pass starts at first
	for i := range batch.Len() {
		t.Load(batch, i)
		truth, fault := f.holds(t), t.Fault()
		if truth == expr.True && fault == nil {
			continue
		}
		out.Pass(0, batch, first, i)
		first = i + 1
		if fault != nil {
			if err := f.rejections.reject(t, fault, out); err != nil {
				return err
			}
		}
	}
	out.Pass(0, batch, first, batch.Len())
	return nil
}
