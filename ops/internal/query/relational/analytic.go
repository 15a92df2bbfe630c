package relational

import (
	"slices"
	"strconv"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Analytic is the call of a window function, as in lag(v) over (…).
type Analytic struct {
	// Call is a Summary, or a Call of a function such as row_number, rank, lag or first_value.
	Call  *expr.Node
	Frame Frame
	Name  string // of its column
}

// Frame is the part of a partition that an aggregate, first_value or last_value sees.
type Frame struct {
	// Start and End count rows from the current one, with −NoLimit and NoLimit for the ends of the partition.
	Start, End int
	// Peers widens the current row to all that tie with it in the order.
	Peers bool
}

// cursor is a place in a sorted partition.
type cursor struct {
	row          func(int) pipe.Row
	at, count    int
	first, after int // the current tuple's peers
	peerGroups   int // so far
}

// bounds gives the positions of the first tuple in a frame and of the one after it.
func (c *cursor) bounds(f Frame) (start, end int) {
	start, end = c.at+f.Start, c.at+1+f.End
	if f.Peers {
		start, end = c.first+f.Start, c.after+f.End
	}
	start = min(max(start, 0), c.count)
	return start, min(max(end, start), c.count)
}

// analytics computes the window functions of one operator.
type analytics struct {
	functions []func(dst []byte, c *cursor) []byte
	checks    []func(*expr.Tuple) // evaluate the arguments
	reach     int                 // how far lag looks back
	tuple     expr.Tuple
}

// compile returns the columns of the input, followed by those of the calls.
func (a *analytics) compile(c *expr.Compiler, calls []Analytic, input pipe.Schema, typed bool) []pipe.Column {
	*a = analytics{}
	columns := slices.Clone(input.Columns)
	for _, call := range calls {
		column := pipe.Column{Name: call.Name}
		switch {
		case call.Call.Op == expr.Summary:
			column.Type = a.addAggregate(c, call, input, typed)
		case len(call.Call.Args) > 0 && call.Call.Text != "ntile":
			column.Type = a.addValue(c, call)
		default:
			if declared := a.addRank(c, call.Call); typed {
				column.Type = declared
			}
		}
		columns = append(columns, column)
	}
	return columns
}

// addRank compiles a function of a tuple's place in its partition.
func (a *analytics) addRank(c *expr.Compiler, call *expr.Node) pipe.Type {
	declared, rank := pipe.Integer, func(c *cursor) float64 { return float64(c.at + 1) }
	switch call.Text {
	case "rank":
		rank = func(c *cursor) float64 { return float64(c.first + 1) }
	case "dense_rank":
		rank = func(c *cursor) float64 { return float64(c.peerGroups) }
	case "percent_rank":
		declared, rank = pipe.Float, func(c *cursor) float64 { return float64(c.first) / float64(max(c.count-1, 1)) }
	case "cume_dist":
		declared, rank = pipe.Float, func(c *cursor) float64 { return float64(c.after) / float64(c.count) }
	case "ntile":
		tiles := wholeNumber(c, call.Args[0], 1)
		rank = func(c *cursor) float64 { return float64(tileOf(c.at, c.count, tiles) + 1) }
	}
	a.functions = append(a.functions, func(dst []byte, c *cursor) []byte { return expr.Real(rank(c)).Append(dst) })
	return declared
}

// tileOf divides tuples into tiles whose sizes differ by at most one, with the larger first. It counts from 0.
func tileOf(at, count, tiles int) int {
	size, larger := count/tiles, count%tiles
	if at < larger*(size+1) {
		return at / (size + 1)
	}
	return (at - larger) / size
}

// wholeNumber reads an argument that must be written as one.
func wholeNumber(c *expr.Compiler, arg *expr.Node, least int) int {
	n, err := strconv.Atoi(arg.Text)
	if err != nil || arg.Op != expr.NumberLiteral || n < least {
		c.Failf(arg, "a whole number of %d or more is needed here", least)
	}
	return min(max(n, least), NoLimit)
}

// addValue compiles a function that gives a value of another tuple.
func (a *analytics) addValue(c *expr.Compiler, call Analytic) pipe.Type {
	name, args := call.Call.Text, call.Call.Args
	value, otherwise, distance := c.Compile(args[0]), new(expr.Expr), 1
	if len(args) > 1 {
		distance = wholeNumber(c, args[1], 0)
	}
	if len(args) > 2 {
		otherwise = c.Compile(args[2])
	}
	if name == "lag" {
		a.reach, distance = max(a.reach, distance), -distance
	}
	valueIsNull, otherIsNull := value.Null(), otherwise.Null()
	a.checks = append(a.checks, func(t *expr.Tuple) { valueIsNull(t); otherIsNull(t) })
	a.functions = append(a.functions, func(dst []byte, c *cursor) []byte {
		start, end, at := 0, c.count, c.at+distance
		switch name {
		case "first_value":
			start, end = c.bounds(call.Frame)
			at = start
		case "last_value":
			start, end = c.bounds(call.Frame)
			at = end - 1
		}
		if at < start || at >= end {
			return otherwise.Append(dst, a.load(c, c.at))
		}
		return value.Append(dst, a.load(c, at))
	})
	return value.Type()
}

// addAggregate compiles an aggregate function. Its frame moves along with the cursor.
func (a *analytics) addAggregate(c *expr.Compiler, call Analytic, input pipe.Schema, typed bool) pipe.Type {
	slides := call.Frame.Start > -NoLimit
	compiled := summaries{c, &store{state: new(state)}, len(input.Columns), slides, typed}.compile(call.Call)
	running, entered, left := Running{compiled, compiled.start()}, 0, 0
	a.checks = append(a.checks, func(t *expr.Tuple) { compiled.read(t, &running.summary.operand) })
	a.functions = append(a.functions, func(dst []byte, c *cursor) []byte {
		if c.at == 0 {
			running.accumulator.reset()
			entered, left = 0, 0
		}
		start, end := c.bounds(call.Frame)
		for ; entered < end; entered++ {
			running.Change(1, a.load(c, entered))
		}
		for ; left < start; left++ {
			running.Change(-1, a.load(c, left))
		}
		return running.Append(dst)
	})
	return compiled.declared
}

func (a *analytics) load(c *cursor, at int) *expr.Tuple {
	a.tuple.Row = c.row(at)
	return &a.tuple
}

// check returns the fault of a tuple, including any in the arguments, so that it is refused as it arrives.
func (a *analytics) check(t *expr.Tuple) *pipe.DataError {
	for _, check := range a.checks {
		check(t)
	}
	return t.Fault()
}

// append adds the values of the functions at a cursor, which must visit a partition's tuples in order.
func (a *analytics) append(to *pipe.Batch, c *cursor) {
	for _, function := range a.functions {
		to.EndCell(function(to.BeginCell(), c))
	}
}
