package relational

import (
	"bytes"
	"math"
	"math/rand/v2"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// keep makes a deep copy of a value, reusing the buffer that to has.
func keep(to, from *expr.Value) {
	to.Class, to.Number, to.Text = from.Class, from.Number, append(to.Text[:0], from.Text...)
}

// ranking is an order-statistic tree: a treap with subtree sizes, which finds any rank in logarithmic time.
type ranking struct {
	state       *state
	root, spare *rankNode
}

type rankNode struct {
	value       expr.Value
	count, size int // of this value, and of the subtree
	priority    uint32
	below       [2]*rankNode
}

func (n *rankNode) total() int {
	if n == nil {
		return 0
	}
	return n.size
}

func (n *rankNode) resize() { n.size = n.count + n.below[0].total() + n.below[1].total() }

// rotate puts the child on one side in its parent's place.
func (n *rankNode) rotate(side int) *rankNode {
	child := n.below[side]
	n.below[side], child.below[1-side] = child.below[1-side], n
	n.resize()
	child.resize()
	return child
}

// change adds or removes a value. It gives false for one that is not there to remove.
func (r *ranking) change(sign int, value *expr.Value) bool {
	before := r.root.total()
	r.root = r.changed(r.root, sign, value)
	return r.root.total() != before
}

func (r *ranking) changed(n *rankNode, sign int, value *expr.Value) *rankNode {
	if n == nil {
		if sign < 0 {
			return nil
		}
		return r.newNode(value)
	}
	order := value.Compare(&n.value)
	if order == 0 {
		n.count += sign
		if n.count == 0 {
			return r.without(n)
		}
		n.resize()
		return n
	}
	side := max(order, 0)
	child := r.changed(n.below[side], sign, value)
	n.below[side] = child
	if child != nil && child.priority > n.priority {
		return n.rotate(side)
	}
	n.resize()
	return n
}

func (r *ranking) newNode(value *expr.Value) *rankNode {
	n := r.spare
	if n != nil {
		r.spare = n.below[0]
	} else {
		n = new(rankNode)
	}
	keep(&n.value, value)
	n.count, n.size, n.priority, n.below = 1, 1, rand.Uint32(), [2]*rankNode{}
	r.state.hold(1, len(value.Text))
	return n
}

// without gives the subtree of n with n taken out.
func (r *ranking) without(n *rankNode) *rankNode {
	rest := joined(n.below[0], n.below[1])
	n.below, r.spare = [2]*rankNode{r.spare}, n
	r.state.hold(-1, len(n.value.Text))
	return rest
}

func joined(low, high *rankNode) *rankNode {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		low.below[1] = joined(low.below[1], high)
		low.resize()
		return low
	default:
		high.below[0] = joined(low, high.below[0])
		high.resize()
		return high
	}
}

// at gives the value of a rank, counted from 0.
func (r *ranking) at(rank int) *expr.Value {
	for n := r.root; ; {
		switch lower := n.below[0].total(); {
		case rank < lower:
			n = n.below[0]
		case rank < lower+n.count:
			return &n.value
		default:
			n, rank = n.below[1], rank-lower-n.count
		}
	}
}

func (r *ranking) reset() {
	for r.root != nil {
		r.root = r.without(r.root)
	}
}

// checkpoint codes the values in order, each after its count, and then a count of zero. The tree's shape is random, and
// no result depends on it.
func (r *ranking) checkpoint(c *pipe.Codec) {
	var count int
	if !c.Decoding() {
		r.root.encode(c)
		pipe.CodeInt(c, &count)
		return
	}
	const exactRanks = 1 << 53
	var value expr.Value
	var last *rankNode
	for pipe.CodeInt(c, &count); count != 0; pipe.CodeInt(c, &count) {
		codeValue(c, &value)
		if !c.Check(count > 0 && count < exactRanks-r.root.total() && (last == nil || value.Compare(&last.value) > 0)) {
			return
		}
		last = r.newNode(&value)
		last.count, last.size = count, count
		r.root = joined(r.root, last)
	}
}

func (n *rankNode) encode(c *pipe.Codec) {
	for ; n != nil; n = n.below[1] {
		n.below[0].encode(c)
		pipe.CodeInt(c, &n.count)
		codeValue(c, &n.value)
	}
}

// quantile interpolates between the two nearest ranks, as SQL's percentile_cont does.
type quantile struct {
	fraction float64
	ranking
}

func (q *quantile) change(sign int, x *operand) bool { return q.ranking.change(sign, &x.Value) }

func (q *quantile) append(dst []byte) []byte {
	if q.root == nil {
		return dst
	}
	rank, share := math.Modf(q.fraction * float64(q.root.size-1))
	low := q.at(int(rank)).Number
	if share == 0 {
		return low.Append(dst)
	}
	high := q.at(int(rank) + 1).Number
	return expr.Real(low.Float + float64(share*(high.Float-low.Float))).Append(dst)
}

// best is min, max, first or last over a stream. Nothing is retracted, so it need keep only one value.
type best struct {
	replaces func(next, kept *expr.Value) bool
	value    expr.Value
}

func (b *best) change(_ int, x *operand) bool {
	if len(b.value.Text) == 0 || b.replaces(&x.Value, &b.value) {
		keep(&b.value, &x.Value)
	}
	return true
}

func (b *best) append(dst []byte) []byte { return append(dst, b.value.Text...) }

func (b *best) reset() { b.value.Text = b.value.Text[:0] }

func (b *best) checkpoint(c *pipe.Codec) {
	empty := len(b.value.Text) == 0
	c.Bool(&empty)
	if !empty {
		codeValue(c, &b.value)
	}
}

// extreme is min or max over a relation. While values leave in the order in which they came, it is a monotonic queue,
// with constant time for each. Once one leaves out of turn, all move to a ranking, until that is empty again.
type extreme struct {
	sign       int // 1 for max, −1 for min
	values     ring[expr.Value]
	left       int       // how many values have left the ring
	candidates ring[int] // the serial numbers of the values that no later one beats
	ranking
}

func (e *extreme) serial(n int) *expr.Value { return e.values.at(n - e.left) }

func (e *extreme) change(sign int, x *operand) bool {
	switch {
	case e.root != nil:
	case sign > 0:
		keep(e.values.push(), &x.Value)
		e.admitNewest()
		return true
	case e.values.count > 0 && bytes.Equal(e.values.at(0).Text, x.Text):
		e.dropOldest()
		return true
	}
	for e.values.count > 0 {
		e.ranking.change(1, e.values.at(0))
		e.dropOldest()
	}
	return e.ranking.change(sign, &x.Value)
}

// admitNewest makes a candidate of the value just added to the ring.
func (e *extreme) admitNewest() {
	newest := e.values.at(e.values.count - 1)
	for e.candidates.count > 0 && newest.Compare(e.serial(*e.candidates.at(e.candidates.count - 1))) != -e.sign {
		e.candidates.popBack()
	}
	*e.candidates.push() = e.left + e.values.count - 1
	e.state.hold(1, len(newest.Text))
}

func (e *extreme) dropOldest() {
	if *e.candidates.at(0) == e.left {
		e.candidates.popFront()
	}
	e.state.hold(-1, len(e.values.at(0).Text))
	e.values.popFront()
	e.left++
}

func (e *extreme) append(dst []byte) []byte {
	switch {
	case e.root != nil:
		return append(dst, e.at(max(e.sign, 0)*(e.root.size-1)).Text...)
	case e.values.count > 0:
		return append(dst, e.serial(*e.candidates.at(0)).Text...)
	default:
		return dst
	}
}

func (e *extreme) reset() {
	for e.values.count > 0 {
		e.dropOldest()
	}
	e.ranking.reset()
}

func (e *extreme) checkpoint(c *pipe.Codec) {
	e.values.checkpoint(c, func(value *expr.Value) {
		codeValue(c, value)
		if c.Decoding() {
			e.admitNewest()
		}
	})
	e.ranking.checkpoint(c)
}
