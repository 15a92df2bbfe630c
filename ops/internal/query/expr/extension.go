package expr

// Grammar adds to expressions the forms that only a query can have. Each method gives nil, and takes no token, where
// its form does not come next.
type Grammar interface {
	// Primary reads an operand, such as a subquery.
	Primary() *Node
	// Among reads what follows "in", if that is no list.
	Among(value *Node) *Node
	// Over reads what follows the call of an aggregate function.
	Over(call *Node) *Node
}

// Part is what a Grammar knows of an Extension node. The node's Args are its operands.
type Part interface {
	// Format writes the node for a plan or a message.
	Format(n *Node) string
}

// plain is the Grammar of expressions outside a query.
type plain struct{ *Parser }

func (p plain) Primary() *Node {
	if p.At("select") {
		p.Failf(p.Peek(0).Pos, "a subquery needs the command query")
	}
	return nil
}

func (plain) Among(*Node) *Node { return nil }

func (p plain) Over(*Node) *Node {
	if p.At("over") && p.Peek(1).Is("(") {
		p.Failf(p.Peek(0).Pos, "over (…) needs the command query")
	}
	return nil
}
