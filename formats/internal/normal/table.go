// Package normal brings the names, units, numbers and dates of a table to their standard forms. It
// leaves alone a cell that is in that form already, and refuses what it would have to guess.
package normal

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// SampleRows is how many rows a reader looks ahead, where it need not wait for them.
const SampleRows = 200

// Header is what a reader knows of a table before it gives any row.
type Header struct {
	Names []string
	// Units are the cells of a row of units, if there is one.
	Units []string
	// Notes are what the titles and comments say.
	Notes Notes
	// Line is where the names are, or 0.
	Line int
	// Sample has the first rows, as they are in the input. They are to be read again.
	Sample *pipe.Batch
	// LocalNumbers says that any column may have decimal commas.
	LocalNumbers bool
	// Verbatim says that nothing is to be changed.
	Verbatim bool
}

// Table makes tuples of the rows of one input.
type Table struct {
	in      *codec.Input
	options codec.ReadOptions
	rows    *codec.Rows

	kind         kind
	columns      []column // those of the input, and then any that are added
	width        int      // of the input
	frame        said
	noted        bool
	verbatim     bool
	localNumbers bool
	studied      bool
	unusual      bool // the first row is not in the standard form
	numbers      numberStyle
	timeStep     float64 // the least gap between sampled times that are numbers

	// A plain row is in the standard form if its numberColumns end in a digit and its dateColumns hold ISO dates.
	// Its remarkColumns must also say what the first row's did, and it must not be the heading.
	numberColumns, dateColumns []int
	remarkColumns              []int
	heading                    *Heading // only where there is no stamp to tell
	checksMore                 bool     // than numberColumns and the stamp
	stamp                      int      // the column that stamps such a row, or −1
	clock                      pipe.Clock
	rewritesAll                bool

	record  pipe.Batch
	scratch []byte
}

// New settles what is to become of each column.
func New(in *codec.Input, h Header) (*Table, error) {
	t := &Table{in: in, options: in.Options, verbatim: h.Verbatim, width: len(h.Names), stamp: -1}
	t.numbers.forced = decimalMark(t.options)
	t.localNumbers = h.LocalNumbers || t.numbers.forced != 0
	names, first := h.Names, h.Sample
	if !h.Verbatim && len(names) <= codec.MaxColumns {
		if err := t.plan(h); err != nil {
			return nil, in.Fault(h.Line, err)
		}
		names, first = t.names(), new(pipe.Batch)
		if h.Sample.Len() > 0 {
			if fault := t.study(h.Sample); fault != nil {
				return nil, fault
			}
			if t.rewrite(first, h.Sample.Row(0)) == nil { // a fault shows when the row is read
				first.EndRow(pipe.Stamp{})
				t.unusual = !bytes.Equal(first.Row(0).AppendCSV(nil), h.Sample.Row(0).AppendCSV(nil))
			}
		}
	}
	var cells [][]byte
	for i := 0; first.Len() > 0 && i < len(names); i++ {
		cells = append(cells, first.Row(0).Cell(i))
	}
	var err error
	if t.rows, err = codec.NewRows(names, cells, t.options); err != nil {
		return nil, in.Fault(h.Line, err)
	}
	t.planChecks()
	return t, nil
}

// planChecks lists the columns by which End tells that a row is already in the standard form.
func (t *Table) planChecks() {
	if t.rows == nil {
		return
	}
	schema := t.Schema()
	t.numberColumns, t.dateColumns, t.remarkColumns, t.clock = nil, nil, nil, schema.Clock
	t.rewritesAll = !t.studied || t.unusual || t.kind == stations || t.numbers.pointMayGroup() ||
		len(t.columns) > t.width
	for i := range t.columns {
		c := &t.columns[i]
		t.rewritesAll = t.rewritesAll || c.unit.converts() || c.whole || c.dates != nil && c.dates.shifts() ||
			c.dropped || c.fill != "" || c.parts.adds() || c.unit != nil && c.unit.name == inParts
		switch {
		case c.name == schema.Timestamp && !schema.Relation:
			t.stamp = i
		case c.dates != nil:
			t.dateColumns = append(t.dateColumns, i)
		case c.numeric():
			t.numberColumns = append(t.numberColumns, i)
		case c.remark != nil:
			t.remarkColumns = append(t.remarkColumns, i)
		}
	}
	if t.stamp < 0 {
		t.heading = newHeading(givenNames(t.columns))
	}
	t.checksMore = t.dateColumns != nil || t.remarkColumns != nil
}

// Schema gives the schema of the tuples.
func (t *Table) Schema() pipe.Schema { return t.rows.Schema() }

// EndCells is End for a reader that has not looked at the cells' bytes.
func (t *Table) EndCells(batch *pipe.Batch, place pipe.Place) *pipe.DataError {
	row := batch.Pending()
	plain := row.Len() == t.width && !t.rewritesAll && !t.localNumbers
	plain = plain && !slices.ContainsFunc(t.numberColumns, func(i int) bool {
		return slices.ContainsFunc(row.Cell(i), func(c byte) bool { return c < '-' || c > '9' })
	})
	return t.End(batch, place, plain)
}

// End makes a tuple of the record whose cells were just appended to the batch, or takes them back
// and gives the fault. Plain is as for pipe.Batch.AppendLine, or false where that is not known.
func (t *Table) End(batch *pipe.Batch, place pipe.Place, plain bool) *pipe.DataError {
	row := batch.Pending()
	if t.verbatim {
		return t.rows.End(batch, place)
	}
	if cells := row.Len(); cells != t.width {
		batch.DropPending()
		return codec.WidthFault(place, cells, t.width)
	}
	if plain && !t.rewritesAll {
		if instant, standard := t.standardTime(row, false); standard && t.stamp < 0 {
			return t.rows.End(batch, place)
		} else if standard {
			batch.EndRow(pipe.Stamp{Time: instant, Place: place})
			return nil
		}
	}
	return t.endRewritten(batch, place)
}

// AppendLines makes tuples of lines of CSV if they are all plain and in the standard form, and otherwise of none.
func (t *Table) AppendLines(batch *pipe.Batch, text []byte, place pipe.Place) bool {
	schema := t.Schema()
	return !t.verbatim && !t.rewritesAll && !schema.Relation && (t.stamp >= 0 || schema.Clock == pipe.NoClock) &&
		batch.AppendLines(text, len(t.columns), place, t.standardTime)
}

// standardTime gives the timestamp of a plain row, and false if the row is empty or not in the standard form.
func (t *Table) standardTime(row pipe.Row, numeric bool) (pipe.Time, bool) {
	if !numeric && !row.EndInDigits(t.numberColumns) || t.checksMore && !t.hasStandardRest(row) {
		return pipe.NoTime, false
	}
	if t.stamp < 0 {
		return pipe.NoTime, row.Size() > row.Len() && !t.heading.Begins(row)
	}
	instant, err := t.clock.Parse(row.Cell(t.stamp))
	return instant, err == nil
}

func (t *Table) hasStandardRest(row pipe.Row) bool {
	for _, i := range t.remarkColumns {
		if !bytes.Equal(row.Cell(i), t.columns[i].remark.first) {
			return false
		}
	}
	for _, i := range t.dateColumns {
		if _, err := pipe.ISO.Parse(row.Cell(i)); err != nil {
			return false
		}
	}
	return true
}

func (t *Table) endRewritten(batch *pipe.Batch, place pipe.Place) *pipe.DataError {
	t.record.Reset()
	t.record.AppendRow(batch.Pending(), pipe.Stamp{Place: place})
	batch.DropPending()
	row := t.record.Row(0)
	if t.kind != unrelated && t.isTotal(row, place) {
		return nil
	}
	if !t.studied {
		if fault := t.study(&t.record); fault != nil {
			t.studied = false
			return fault
		}
	}
	if fault := t.rewrite(batch, row); fault != nil {
		batch.DropPending()
		fault.Place = place
		return fault
	}
	t.rewritesAll = t.rewritesAll || t.numbers.pointMayGroup()
	return t.rows.End(batch, place)
}

// isTotal finds a row of totals, and warns of it.
func (t *Table) isTotal(row pipe.Row, place pipe.Place) bool {
	first := row.Cell(0)
	if len(first) == 0 && t.columns[0].given == nameless(0) { // a spreadsheet's margin
		first = cellOf(row, 1)
	}
	if len(first) == 0 || isDigit(first[0]) ||
		!slices.Contains([]string{"total", "totals", "sum"}, strings.ToLower(string(first))) {
		return false
	}
	if t.stamp >= 0 {
		stamp := t.columns[t.stamp].parts.text(row, t.stamp)
		if _, err := t.clock.Parse(stamp); err == nil || t.columns[t.stamp].dates != nil && IsValue(string(stamp)) {
			return false
		}
	} else if t.kind != stations {
		return false
	}
	t.in.Warn(fmt.Sprintf("%s: a row of totals is left out", place))
	return true
}

// rewrite appends the cells of a row in their standard forms.
func (t *Table) rewrite(batch *pipe.Batch, row pipe.Row) *pipe.DataError {
	for i := range t.columns {
		c, cell, dst := &t.columns[i], cellOf(row, i), batch.BeginCell()
		var err error
		switch {
		case c.remark != nil:
			dst, err = append(dst, cell...), t.checkRemark(c, cell)
		case c.dates != nil:
			dst, err = t.appendDate(dst, c, row, i)
		case c.angle != nil:
			dst, err = t.appendAngle(dst, c, row, cell)
		case c.overwrite || len(cell) == 0:
			dst = append(dst, c.fill...)
		case c.numeric():
			var own *unit
			cell, own, err = t.plainNumber(c, cell)
			dst = own.appendStandard(dst, cell)
		case c.loose:
			cell, err = t.looseNumber(cell)
			dst = append(dst, cell...)
		case c.whole:
			dst = append(dst, wholeNumber(cell)...)
		default:
			dst = append(dst, cell...)
		}
		if err != nil {
			return &pipe.DataError{Column: c.given, Cause: err}
		}
		if !c.dropped {
			batch.EndCell(dst)
		}
	}
	return nil
}

// IsMeasure tells whether a standard column holds real numbers, even where they happen to be whole.
func IsMeasure(name string) bool {
	f := fieldNamed(name)
	return f != nil && f.quantity > plain && f.kinds != sensors
}

// IsLabel tells whether a standard column holds names or identifiers, even where they look like numbers.
func IsLabel(name string) bool {
	f := fieldNamed(name)
	return f != nil && f.quantity == label && f.kinds != sensors
}
