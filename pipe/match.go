package pipe

import "fmt"

// Match maps the tuples of one schema to the columns of another, by name. A missing column is null, except for the
// timestamp, which is converted from the other schema's timestamp column.
type Match struct {
	from, to Schema
	columns  []int // the position in from of each column of to, or −1
}

// NewMatch returns an error if the schemas have different kinds of time, or only one is a relation.
func NewMatch(from, to Schema) (*Match, error) {
	if from.Relation != to.Relation || from.Clock.Exact() != to.Clock.Exact() && from.Clock != NoClock {
		return nil, fmt.Errorf("its timestamp or its %s column is not of the same kind as the other inputs'", OpColumn)
	}
	m := &Match{from, to, make([]int, len(to.Columns))}
	for i, column := range to.Columns {
		m.columns[i] = from.Index(column.Name)
	}
	return m, nil
}

// Append adds the tuples of from to the batch to.
func (m *Match) Append(to, from *Batch) {
	source, target := m.from.TimeIndex(), m.to.TimeIndex()
	for i := range from.Len() {
		row := from.Row(i)
		for position, column := range m.columns {
			switch {
			case column >= 0:
				to.Append(row.Cell(column))
			case position == target && source >= 0:
				if t, err := m.from.Clock.Parse(row.Cell(source)); err == nil {
					to.AppendTime(m.to.Clock, t)
				} else {
					to.Append(row.Cell(source)) // unchanged, so that the later error can quote it
				}
			default:
				to.Append(nil)
			}
		}
		stamp := from.Stamp(i)
		if m.from.Timestamp != m.to.Timestamp && target >= 0 && !m.to.Relation {
			stamp.Time, _ = m.to.Clock.Parse(to.Pending().Cell(target))
		}
		to.EndRow(stamp)
	}
}
