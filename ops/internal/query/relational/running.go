package relational

import "orbpipe/ops/internal/query/expr"

// Running is one aggregate function over a bag of tuples that its caller holds.
type Running struct {
	summary     summary
	accumulator accumulator
}

// NewRunning compiles a call of an aggregate function.
func NewRunning(c *expr.Compiler, call *expr.Node) *Running {
	compiled := summaries{compiler: c, store: &store{state: new(state)}, relation: true}.compile(call)
	return &Running{compiled, compiled.start()}
}

// Change takes a tuple that enters the bag (+1), or one that has entered and now leaves (−1).
func (r *Running) Change(sign int, t *expr.Tuple) {
	x := &r.summary.operand
	r.summary.read(t, x)
	if !x.null {
		r.accumulator.change(sign, x)
	}
}

// Append writes the result as a cell.
func (r *Running) Append(dst []byte) []byte { return r.accumulator.append(dst) }
