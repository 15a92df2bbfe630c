package relational

import (
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// The functions here code the parts that the operators' checkpoints share. Decoding checks whatever a later call would
// panic on. A change to what any of them writes needs a new version of the checkpoint, in package pipe.

// codeRow codes a row of a known width, and reports whether all is well. A decoded row is valid until the next.
func codeRow(c *pipe.Codec, row *pipe.Row, width int) bool {
	c.Row(row)
	return c.Check(row.Len() == width)
}

// codeOwnRow is codeRow for a row that has its own memory.
func codeOwnRow(c *pipe.Codec, row *pipe.Row, width int) {
	codeRow(c, row, width)
	if c.Decoding() {
		*row = row.Clone()
	}
}

func codePlace(c *pipe.Codec, place *pipe.Place) {
	stamp := pipe.Stamp{Place: *place}
	c.Stamp(&stamp)
	*place = stamp.Place
}

func codeBatch(c *pipe.Codec, batch *pipe.Batch, width int) {
	c.Batch(batch)
	c.Check(batch.Len() == 0 || batch.Row(0).Len() == width)
}

func codeValue(c *pipe.Codec, v *expr.Value) {
	pipe.CodeInt(c, &v.Class)
	c.Float(&v.Number.Float, &v.Number.Rest)
	c.Bytes(&v.Text)
}

// codeChanged codes the order in which the entries of a table have changed. Flag gives an entry's mark of that.
func codeChanged[V any](c *pipe.Codec, changed *[]*entry[V], in *table[V], flag func(*V) *bool) {
	n := c.Count(len(*changed))
	if !c.Decoding() {
		for _, e := range *changed {
			c.Bytes(&e.key)
		}
		return
	}
	*changed = nil
	var key []byte
	for range n {
		c.Bytes(&key)
		e := in.find(key)
		if !c.Check(e != nil && !*flag(&e.value)) {
			return
		}
		*flag(&e.value), *changed = true, append(*changed, e)
	}
}
