package relational

import (
	"errors"
	"slices"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Project computes the columns of a select list. It keeps the input's timestamp, in front unless the list has it.
type Project struct {
	Items []expr.Item
	Typed bool // as for expr.NewCompiler
	// Bound says that the items are already resolved and named, and that no timestamp is to be added.
	Bound bool

	cells      cells
	picked     []int // the positions of the items, if all are plain columns
	restamp    int   // the position of a timestamp that is computed anew, or −1
	clock      pipe.Clock
	tuple      expr.Tuple
	rejections rejections
}

// Reopens implements pipe.Reopener.
func (*Project) Reopens() bool { return true }

// Open implements pipe.Operator.
func (p *Project) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema, items := inputs[0], p.Items
	p.restamp, p.clock, p.rejections.relation = -1, schema.Clock, schema.Relation
	if p.Bound {
		schema.Timestamp = ""
	} else {
		var err error
		if items, err = BindItems(items, expr.Header(schema), schema.Relation && !p.Typed); err != nil {
			return nil, err
		}
		items = p.keepTimestamp(items, schema)
	}
	c := expr.NewCompiler(inputs[0], p.Typed)
	p.cells, schema.Columns = compileCells(c, items)
	if p.picked = p.cells.positions(); len(p.picked) > len(inputs[0].Columns) {
		p.picked = nil // the result of a whole batch could be very large
	}
	return []pipe.Schema{schema}, c.Err()
}

// keepTimestamp adds the timestamp column to the items, or notes that an item computes it anew.
func (p *Project) keepTimestamp(items []expr.Item, schema pipe.Schema) []expr.Item {
	own := expr.Item{Value: expr.ColumnNamed(schema.Timestamp), Name: schema.Timestamp}
	i := slices.IndexFunc(items, func(item expr.Item) bool { return strings.EqualFold(item.Name, own.Name) })
	switch {
	case own.Name == "":
	case i < 0:
		return slices.Insert(items, 0, own)
	case !items[i].Value.Equal(own.Value) && !schema.Relation:
		items[i].Name, p.restamp = own.Name, i
	}
	return items
}

// BindItems is expr.BindItems for a result that may be a relation. A relation always has op and op_time, so they are
// removed from its list.
func BindItems(items []expr.Item, names expr.Namespace, relation bool) ([]expr.Item, error) {
	items, err := expr.BindItems(items, names)
	if err != nil || !relation {
		return items, err
	}
	items = slices.DeleteFunc(items, func(item expr.Item) bool {
		if item.Name != pipe.OpColumn && item.Name != pipe.OpTimeColumn {
			return false
		}
		if item.Value.Op != expr.Column || item.Value.Text != item.Name {
			err = item.Pos.Usagef("a relation has a column %s of its own; choose another name", item.Name)
		}
		return true
	})
	return items, err
}

// Push implements pipe.Operator.
func (p *Project) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if p.picked != nil && p.restamp < 0 {
		out.Next().AppendColumns(batch, p.picked)
		return nil
	}
	t := &p.tuple
	for i := range batch.Len() {
		t.Load(batch, i)
		to := out.Next()
		p.cells.append(to, t)
		if fault := t.Fault(); fault != nil {
			to.DropPending()
			if err := p.rejections.reject(t, fault, out); err != nil {
				return err
			}
			continue
		}
		if p.restamp >= 0 {
			t.Stamp.Time, _ = p.clock.Parse(to.Pending().Cell(p.restamp)) // NoTime is an error only where time is needed
		}
		to.EndRow(t.Stamp)
	}
	return nil
}

// cells writes the values of a select list.
type cells []span

// span is one computed cell, or a run of the input's cells.
type span struct {
	computed   *expr.Expr
	first, end int
}

func compileCells(c *expr.Compiler, items []expr.Item) (cells, []pipe.Column) {
	var spans cells
	columns := make([]pipe.Column, len(items))
	for i, item := range items {
		e := c.Compile(item.Value)
		columns[i] = pipe.Column{Name: item.Name, Type: e.Type()}
		if named := pipe.NewSchema(item.Name).Clock; e.Kind == expr.TimeKind && (named == pipe.ISO || named == pipe.MJD) {
			e.Clock = named // a reader infers the form of a time from its column's name
		}
		switch last := len(spans) - 1; {
		case e.Column < 0:
			spans = append(spans, span{computed: e})
		case last >= 0 && spans[last].computed == nil && spans[last].end == e.Column:
			spans[last].end++
		default:
			spans = append(spans, span{first: e.Column, end: e.Column + 1})
		}
	}
	return spans, columns
}

// positions lists the input columns that are copied. It returns nil if any cell is computed or repeated.
func (c cells) positions() (all []int) {
	for _, s := range c {
		if s.computed != nil {
			return nil
		}
		for i := s.first; i < s.end; i++ {
			if slices.Contains(all, i) {
				return nil
			}
			all = append(all, i)
		}
	}
	return all
}

// maxRowBytes is the longest line that a reader accepts. It also stops repeats of a long cell from filling the memory.
const maxRowBytes = 16 << 20

var errLongRow = errors.New("the resulting row is over the limit of 16 MiB")

func (c cells) append(to *pipe.Batch, t *expr.Tuple) {
	limit := to.Size() + maxRowBytes
	for _, s := range c {
		switch {
		case to.Size() > limit:
			t.Fail(errLongRow)
			return
		case s.computed != nil:
			to.EndCell(s.computed.Append(to.BeginCell(), t))
		case s.end-s.first == 1:
			to.Append(t.Row.Cell(s.first))
		default:
			to.AppendCells(t.Row, s.first, s.end)
		}
	}
}
