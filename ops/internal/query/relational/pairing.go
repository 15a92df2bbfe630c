package relational

import (
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// pairing is embedded in a join. It has the equalities that the join hashes on, and its clock.
type pairing struct {
	state
	keys       [2][]expr.Key
	widths     [2]int
	untimed    bool // neither input has timestamps, so all is one instant
	now        pipe.Time
	waiting    queue // tuples of one side that are joined once their instant is over
	key        []byte
	tuple      expr.Tuple
	rejections rejections
}

func (p *pairing) open(inputs []pipe.Schema) {
	p.keys, p.widths = [2][]expr.Key{}, [2]int{len(inputs[0].Columns), len(inputs[1].Columns)}
	p.untimed, p.now = inputs[0].Clock == pipe.NoClock && inputs[1].Clock == pipe.NoClock, pipe.NoTime
}

// hashOn adds a condition to the hash key, if it equates an expression of the left with one of the right.
func (p *pairing) hashOn(condition *expr.Node, inputs []pipe.Schema, typed bool) bool {
	if condition.Op != expr.Comparison || condition.Text != "=" {
		return false
	}
	a, b := condition.Args[0], condition.Args[1]
	return a.Find(expr.Column) != nil && b.Find(expr.Column) != nil &&
		(p.equate(a, b, inputs, typed) || p.equate(b, a, inputs, typed))
}

// equate adds two expressions to the hash key, if the first suits the left input and the second the right.
func (p *pairing) equate(first, second *expr.Node, inputs []pipe.Schema, typed bool) bool {
	left, right := expr.NewCompiler(inputs[0], typed), expr.NewCompiler(inputs[1], typed)
	a, b := left.Compile(first), right.Compile(second)
	if left.Err() != nil || right.Err() != nil {
		return false
	}
	p.keys[0], p.keys[1] = append(p.keys[0], left.KeyBeside(a, b)), append(p.keys[1], right.KeyBeside(b, a))
	return true
}

// makeKey computes p.key for the current tuple. It returns false if a part is null, since null equals nothing.
func (p *pairing) makeKey(input int) bool {
	p.key = p.key[:0]
	for _, part := range p.keys[input] {
		start := len(p.key)
		if p.key = part(p.key, &p.tuple); expr.IsNullKey(p.key[start:]) {
			return p.noKey()
		}
	}
	return true
}

// noKey sets p.key to the one that all tuples share that can match nothing, and returns false.
func (p *pairing) noKey() bool {
	p.key = expr.AppendCellKey(p.key[:0], nil, pipe.Text)
	return false
}

func (p *pairing) wait(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	p.waiting.push(row, stamp)
	p.holdRow(1, row)
	return p.withinBudget(out)
}

// release passes each waiting tuple to apply.
func (p *pairing) release(apply func(pipe.Row, pipe.Stamp) error) error {
	for p.waiting.count > 0 {
		row, stamp := p.waiting.pop()
		p.holdRow(-1, row)
		if err := apply(row, stamp); err != nil {
			return err
		}
	}
	return nil
}

// ends tells whether a time is past the current instant. Tuples without a time belong to the first instant, and if no
// input has times, that ends with the first time mark.
func (p *pairing) ends(t pipe.Time) bool { return t > p.now && p.begun() }

// reach moves the clock on.
func (p *pairing) reach(t pipe.Time) {
	if t > p.now && !p.untimed {
		p.now = t
	}
}

// begun tells whether there is an instant to emit at.
func (p *pairing) begun() bool { return p.now != pipe.NoTime || p.untimed }

func appendNulls(to *pipe.Batch, count int) {
	for range count {
		to.Append(nil)
	}
}

const growthWarning = "a join holds every row of a stream without a window, so its memory will grow; " +
	"give each side a window"
