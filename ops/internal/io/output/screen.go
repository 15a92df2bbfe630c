package output

import (
	"fmt"
	"os"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Screen implements pipe.Screener.
func (s *Stream) Screen(schema pipe.Schema) pipe.Screen {
	return formats.NewScreen("", schema, s.options)
}

func (f *file) Screen(schema pipe.Schema) pipe.Screen {
	return formats.NewScreen(f.path, schema, f.options)
}

func (f *folder) Screen(schema pipe.Schema) pipe.Screen {
	return formats.NewScreen("", schema, f.options)
}

// Screen may come before Open, when the rows are held back until their input has ended.
func (a *appender) Screen(schema pipe.Schema) pipe.Screen {
	if !a.started {
		if info, err := os.Stat(a.path); err != nil || info.Size() == 0 || a.start(schema) != nil { // Open reports a fault
			return nil
		}
	}
	if len(a.header) == 0 {
		return nil
	}
	return headerScreen(schema, a.columns, a.path)
}

func (w *wholeInputs) Screen(schema pipe.Schema) pipe.Screen {
	own := screenOf(w.inner, schema)
	if w.opened == nil || reopens(w.inner) {
		return own
	}
	header := headerScreen(schema, *w.opened, writtenHeader)
	if header == nil {
		return own
	}
	return func(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
		if fault := header(row, stamp); fault != nil || own == nil {
			return fault
		}
		return own(row, stamp)
	}
}

func screenOf(sink pipe.Sink, schema pipe.Schema) pipe.Screen {
	if screener, ok := sink.(pipe.Screener); ok {
		return screener.Screen(schema)
	}
	return nil
}

// headerScreen refuses the rows that have a value in a column that a header lacks. It is nil if that lacks none.
func headerScreen(from, to pipe.Schema, header string) pipe.Screen {
	var lacking []int
	for i, name := range from.Names() {
		if to.Index(name) < 0 && (name != from.Timestamp || to.Timestamp == "") {
			lacking = append(lacking, i)
		}
	}
	if lacking == nil {
		return nil
	}
	return func(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
		for _, i := range lacking {
			if len(row.Cell(i)) > 0 {
				cause := fmt.Errorf("%s has no column %q; choose the columns with project", header, from.Columns[i].Name)
				return &pipe.DataError{Place: stamp.Place, Cause: cause}
			}
		}
		return nil
	}
}

// columnMapping puts the columns of batches in the order of a header that is already written. The zero value is for
// columns that are in that order.
type columnMapping struct {
	match  *pipe.Match
	screen pipe.Screen
	mapped pipe.Batch
}

func matchHeader(from, to pipe.Schema, header string) (columnMapping, error) {
	match, err := pipe.NewMatch(from, to)
	if err != nil {
		return columnMapping{}, &pipe.DataError{Cause: err}
	}
	return columnMapping{match: match, screen: headerScreen(from, to, header)}, nil
}

// write screens the rows again, since another run may have written the header after the runner screened them.
func (m *columnMapping) write(batch *pipe.Batch, to func(*pipe.Batch) error) error {
	if m.match == nil {
		return to(batch)
	}
	for i := 0; i < batch.Len() && m.screen != nil; i++ {
		if fault := m.screen(batch.Row(i), batch.Stamp(i)); fault != nil {
			return fault
		}
	}
	m.mapped.Reset()
	m.match.Append(&m.mapped, batch)
	return to(&m.mapped)
}
