package pipe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Type is what a column was declared to hold. Cells are bytes whatever their type.
type Type uint8

const (
	// Untyped cells count as numbers in arithmetic and when compared with a number, and otherwise as text.
	Untyped Type = iota
	// Integer is a whole number, whose division truncates.
	Integer
	// Float is a number of single precision.
	Float
	// Double is a number of double precision.
	Double
	// Text is never a number.
	Text
)

// Column is one named position in a tuple.
type Column struct {
	Name string
	Type Type
}

// Schema describes the tuples of a stream. It is shared, so change only a copy of its columns.
type Schema struct {
	Columns []Column
	// Timestamp names the column that holds each tuple's time. It is empty where no column does.
	Timestamp string
	// Clock is the form of the stream's times, or NoClock where its tuples have none.
	Clock Clock
	// Relation says that each tuple is an insertion or a deletion. Its op and op_time are in the Stamp, not in columns.
	Relation bool
}

// The columns in which a relation's signs and times of change are written.
const (
	OpColumn     = "op"
	OpTimeColumn = "op_time"
)

// NewSchema returns a stream of untyped columns whose timestamp is the first that exists of time, mjd, ts and epoch.
func NewSchema(names ...string) Schema {
	schema := Schema{Columns: make([]Column, len(names))}
	for i, name := range names {
		schema.Columns[i].Name = name
	}
	for _, name := range [...]string{"time", "mjd", "ts", "epoch"} {
		if schema.Index(name) >= 0 {
			schema.Timestamp, schema.Clock = name, clockOf(name)
			break
		}
	}
	return schema
}

func clockOf(timestamp string) Clock {
	switch timestamp {
	case "mjd":
		return MJD
	case "ts":
		return Seconds
	default:
		return ISO
	}
}

// WithTimestamp returns the schema with another column as its timestamp. The form of its times is inferred from the
// column's name and from sample, one of its cells, which may be nil.
func (s Schema) WithTimestamp(name string, sample []byte) (Schema, error) {
	i, err := s.Find(name)
	if err != nil {
		return s, err
	}
	s.Timestamp = s.Columns[i].Name
	s.Clock = clockOf(s.Timestamp)
	if _, numeric := ParseNumber(sample); numeric && s.Clock == ISO {
		s.Clock = Seconds
		if strings.Contains(strings.ToLower(name), "mjd") {
			s.Clock = MJD
		}
	}
	return s, nil
}

// Names returns the columns' names in order.
func (s Schema) Names() []string {
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		names[i] = column.Name
	}
	return names
}

// Index returns the position of the column with exactly this name, or −1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
}

// TimeIndex returns the position of the timestamp column, or −1.
func (s Schema) TimeIndex() int {
	if s.Timestamp == "" {
		return -1
	}
	return s.Index(s.Timestamp)
}

// Find returns the position of a column as a user names it, in any letter case. Its error lists the nearest names.
func (s Schema) Find(name string) (int, error) {
	if i := s.Index(name); i >= 0 {
		return i, nil
	}
	if i := slices.IndexFunc(s.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return i, nil
	}
	return -1, fmt.Errorf("there is no column %q; nearest: %s", name, strings.Join(Nearest(name, s.Names()), ", "))
}

// Equal reports whether two schemas are the same in every respect.
func (s Schema) Equal(other Schema) bool {
	return slices.Equal(s.Columns, other.Columns) && s.Timestamp == other.Timestamp && s.Clock == other.Clock &&
		s.Relation == other.Relation
}

// Nearest returns up to three of the known names that are most like name, for error messages.
func Nearest(name string, known []string) []string {
	name = strings.ToLower(name)
	distance := func(other string) int {
		other = strings.ToLower(other)
		if len(name) > 1 && strings.HasPrefix(other, name) {
			return 1
		}
		return editDistance(name, other)
	}
	ranked := slices.Clone(known)
	slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return ranked[:min(3, len(ranked))]
}

// editDistance returns the Levenshtein distance, over bytes. Of a long name it takes only the start.
func editDistance(a, b string) int {
	const longest = 100
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
