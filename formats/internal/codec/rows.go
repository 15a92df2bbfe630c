package codec

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"orbpipe/pipe"
)

// Rows turns records into tuples: it stamps them, and moves a relation's op and op_time into the stamp.
type Rows struct {
	schema     pipe.Schema
	width      int // of a record
	time       int // positions in a record, or −1
	op, opTime int
	record     pipe.Batch
}

// NewRows takes a header and the first record, if there is one, whose cells show how times are written.
func NewRows(names []string, first [][]byte, options ReadOptions) (*Rows, error) {
	if len(names) > MaxColumns {
		return nil, fmt.Errorf("the header has %d columns, more than the limit of %d", len(names), MaxColumns)
	}
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return nil, fmt.Errorf("the header has the column %q twice", name)
		}
		seen[name] = true
	}
	sample := func(name string) []byte {
		if i := slices.Index(names, name); i >= 0 && i < len(first) {
			return first[i]
		}
		return nil
	}
	op, opTime := slices.Index(names, pipe.OpColumn), slices.Index(names, pipe.OpTimeColumn)
	r := &Rows{width: len(names), op: op, opTime: opTime}
	relation := r.op >= 0 && r.opTime >= 0
	r.schema = pipe.NewSchema(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return relation && (name == pipe.OpColumn || name == pipe.OpTimeColumn)
	})...)
	r.schema.Relation = relation
	if options.Time != "" {
		i, err := r.schema.Find(options.Time)
		if err != nil {
			return nil, fmt.Errorf("--time: %w", err)
		}
		name := r.schema.Columns[i].Name
		if r.schema, err = r.schema.WithTimestamp(name, sample(name)); err != nil {
			return nil, err
		}
	}
	if relation {
		r.settleChangeClock(sample(pipe.OpTimeColumn))
	}
	r.time = slices.Index(names, r.schema.Timestamp)
	return r, nil
}

// FixedRows is NewRows for a format, such as "a TLE", that fixes its own names and units. It warns of flags that
// would otherwise be ignored in silence.
func FixedRows(in *Input, format string, names []string) (*Rows, error) {
	rows, err := NewRows(names, nil, in.Options)
	if err != nil {
		return nil, in.Fault(0, err)
	}
	if in.Options.HasTableFlags() {
		in.Warn("--unit, --column, --time-format and --decimal do not apply to " + format +
			", which states its own units; mend it, or pipe it through source first")
	}
	return rows, nil
}

// settleChangeClock gives a relation without a timestamp the clock of its op_time.
func (r *Rows) settleChangeClock(opTime []byte) {
	if r.schema.Clock != pipe.NoClock || opTime != nil && len(opTime) == 0 {
		return
	}
	r.schema.Clock = pipe.ISO
	if _, numeric := pipe.ParseNumber(opTime); numeric {
		r.schema.Clock = pipe.Seconds
	}
}

// Schema gives the schema of the tuples.
func (r *Rows) Schema() pipe.Schema { return r.schema }

// End makes a tuple of the record whose cells were just appended to the batch, or takes them back and gives the fault.
func (r *Rows) End(batch *pipe.Batch, place pipe.Place) *pipe.DataError {
	record := batch.Pending()
	if record.Len() != r.width {
		batch.DropPending()
		return WidthFault(place, record.Len(), r.width)
	}
	if r.schema.Relation {
		return r.endChange(batch, place)
	}
	stamp := pipe.Stamp{Time: pipe.NoTime, Place: place}
	if r.time >= 0 {
		stamp.Time, _ = r.schema.Clock.Parse(record.Cell(r.time)) // a bad time is refused by the operator that needs it
	}
	batch.EndRow(stamp)
	return nil
}

// WidthFault is that of a record with too few or too many cells.
func WidthFault(place pipe.Place, cells, width int) *pipe.DataError {
	return Faultf(place, "", "the row has %d cells, but the header has %d", cells, width)
}

func (r *Rows) endChange(batch *pipe.Batch, place pipe.Place) *pipe.DataError {
	r.record.Reset()
	r.record.AppendRow(batch.Pending(), pipe.Stamp{})
	batch.DropPending()
	record := r.record.Row(0)
	op, opTime := string(record.Cell(r.op)), record.Cell(r.opTime)
	if op != "+" && op != "-" {
		return Faultf(place, pipe.OpColumn, "%q is neither + nor -", op)
	}
	t, err := r.schema.Clock.Exact().Parse(opTime)
	if err != nil && len(opTime) > 0 {
		return Faultf(place, pipe.OpTimeColumn, "%q is not a time: %w", opTime, err)
	}
	low, high := min(r.op, r.opTime), max(r.op, r.opTime)
	batch.AppendCells(record, 0, low)
	batch.AppendCells(record, low+1, high)
	batch.AppendCells(record, high+1, r.width)
	batch.EndRow(pipe.Stamp{Time: t, Retract: op == "-", Place: place})
	return nil
}

// MatchPart maps the tuples of a later part of an input to the columns of its first. It gives nil if they are the same.
func MatchPart(part, first pipe.Schema) (*pipe.Match, error) {
	if part.Equal(first) {
		return nil, nil
	}
	part.Columns = slices.Clone(part.Columns)
	for i, name := range part.Names() {
		at, err := first.Find(name)
		switch {
		case name == part.Timestamp && first.Timestamp != "":
		case err != nil || first.Columns[at].Name != name && part.Index(first.Columns[at].Name) >= 0:
			return nil, fmt.Errorf("its column %q is not in the first", name)
		default:
			part.Columns[i].Name = first.Columns[at].Name // which may differ in letter case
		}
	}
	return pipe.NewMatch(part, first)
}

// Records is the reverse of Rows, for writers: it puts op and op_time back among a relation's cells.
type Records struct {
	schema  pipe.Schema
	records pipe.Batch
}

// NewRecords takes the schema of the tuples to be written.
func NewRecords(schema pipe.Schema) *Records { return &Records{schema: schema} }

// Names gives the header.
func (r *Records) Names() []string {
	if r.schema.Relation {
		return append(r.schema.Names(), pipe.OpColumn, pipe.OpTimeColumn)
	}
	return r.schema.Names()
}

// Of gives the batch with a cell for each name. The result is valid until the next call.
func (r *Records) Of(batch *pipe.Batch) *pipe.Batch {
	if !r.schema.Relation {
		return batch
	}
	r.records.Reset()
	for i := range batch.Len() {
		row, stamp, op := batch.Row(i), batch.Stamp(i), "+"
		if stamp.Retract {
			op = "-"
		}
		r.records.AppendCells(row, 0, row.Len())
		r.records.AppendString(op)
		r.records.AppendTime(r.schema.Clock.Exact(), stamp.Time)
		r.records.EndRow(stamp)
	}
	return &r.records
}

// Text gives a row's cell, or nothing for the position −1 of a column that is absent.
func Text(row pipe.Row, column int) string {
	if column < 0 {
		return ""
	}
	return string(row.Cell(column))
}

// Shift multiplies a well-formed number by a power of ten. It moves the point in the text, which keeps
// 3089121.918 m from becoming 3089.1219180000003 km.
func Shift(number []byte, power int) float64 {
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		own, _ := strconv.Atoi(string(number[e+1:]))
		number, power = number[:e], power+own
	}
	moved := strconv.AppendInt(append(append(make([]byte, 0, 32), number...), 'e'), int64(power), 10)
	value, _ := strconv.ParseFloat(string(moved), 64) // an overflow gives an infinity
	return value
}
