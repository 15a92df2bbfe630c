package expr

import (
	"slices"

	"orbpipe/pipe"
)

// Op says what a Node is, and what its Text and Args hold.
type Op uint8

// The kinds of node.
const (
	NullLiteral     Op = iota
	BooleanLiteral     // Text is true or false
	NumberLiteral      // Text is a decimal number, with a final d if it is marked as a double
	DurationLiteral    // Text is a number of seconds
	MonthsLiteral      // Text is a whole number of months
	StringLiteral      // Text is the string
	TimeLiteral        // Text is ISO 8601 UTC
	Column             // Text is the name, and Table what stood before its point
	Negate             // -Args[0]
	Arithmetic         // Text is + - * / % or ^
	Concatenate        // Args[0] || Args[1]
	Comparison         // Text is = <> < <= > or >=
	Not
	And
	Or
	IsNull
	Between // Args[0] between Args[1] and Args[2]
	In      // Args[0] in (Args[1:])
	Like    // Text is like or ilike; Args are the value, the pattern and perhaps the escape character
	Case    // Args are pairs of condition and result, then the result otherwise
	Cast    // Text is integer, float, double, text, boolean or timestamp
	Call    // Text is the function, in lower case
	Summary // a call of an aggregate function; count(*) has no Args

	Extension // of a Grammar, whose planner replaces it; Text is the default name of its column
)

// Node is one node of an expression's syntax tree. Trees share nodes, so change only a copy.
type Node struct {
	Op       Op
	Text     string
	Table    string
	Args     []*Node
	Distinct bool       // of a Summary
	Clock    pipe.Clock // of a Column that a planner knows to hold times
	Part     Part       // of an Extension
	Pos      Pos
}

// ColumnNamed gives a reference to a column.
func ColumnNamed(name string) *Node { return &Node{Op: Column, Text: name} }

// Walk visits n and, wherever visit gives true, the nodes below. Nil has no nodes.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, arg := range n.Args {
			arg.Walk(visit)
		}
	}
}

// Find gives the first node of a kind in the tree, or nil.
func (n *Node) Find(op Op) (found *Node) {
	n.Walk(func(below *Node) bool {
		if found == nil && below.Op == op {
			found = below
		}
		return found == nil
	})
	return found
}

// Has tells whether any node of the tree meets a condition.
func (n *Node) Has(meets func(*Node) bool) bool {
	return n != nil && (meets(n) || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Has(meets) }))
}

// Size counts the nodes of the tree.
func (n *Node) Size() (size int) {
	n.Walk(func(*Node) bool { size++; return true })
	return size
}

// Rewrite copies the tree. Where replace gives a node, that takes the place of the whole subtree.
func (n *Node) Rewrite(replace func(*Node) *Node) *Node {
	if n == nil {
		return nil
	}
	if other := replace(n); other != nil {
		return other
	}
	rewritten := *n
	rewritten.Args = make([]*Node, len(n.Args))
	for i, arg := range n.Args {
		rewritten.Args[i] = arg.Rewrite(replace)
	}
	return &rewritten
}

// Equal tells whether two trees are the same, apart from their positions.
func (n *Node) Equal(other *Node) bool {
	return n.Op == other.Op && n.Text == other.Text && n.Table == other.Table && n.Distinct == other.Distinct &&
		n.Part == other.Part && slices.EqualFunc(n.Args, other.Args, (*Node).Equal)
}

// Conjuncts splits a condition at its ands. Nil has none.
func (n *Node) Conjuncts() []*Node {
	if n == nil {
		return nil
	}
	if n.Op == And {
		return append(n.Args[0].Conjuncts(), n.Args[1].Conjuncts()...)
	}
	return []*Node{n}
}

// AllOf joins conditions with and. It gives nil for none.
func AllOf(conditions []*Node) *Node {
	if len(conditions) == 0 {
		return nil
	}
	all := conditions[0]
	for _, next := range conditions[1:] {
		all = &Node{Op: And, Args: []*Node{all, next}, Pos: next.Pos}
	}
	return all
}
