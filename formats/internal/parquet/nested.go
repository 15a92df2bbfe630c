package parquet

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// shape is a node of a file's schema. Lists, maps and records are put together from their leaves' levels, as in
// Dremel (Melnik and others, 2010), and written as JSON.
type shape struct {
	name       string
	defined    int // the definition level from which it is present
	repetition int // the repetition level of its second and later items, or 0 if it is not repeated
	first, end int // its leaves
	children   []*shape
	wrapper    bool // a group that only holds a list or its item, and so is not written

	add    appender // of a leaf
	isText bool     // the leaf needs quotes in JSON
}

// schemaWalk follows the footer's list of nodes, since the library's tree lacks the types that it does not know.
type schemaWalk struct {
	elements []format.SchemaElement
	leaves   int
	local    bool // as for appenderOf
}

func (w *schemaWalk) shapeOf(column *parquet.Column, depth int) (*shape, error) {
	element := &w.elements[0]
	w.elements = w.elements[1:]
	s := &shape{name: column.Name(), defined: column.MaxDefinitionLevel(), first: w.leaves}
	if column.Repeated() {
		s.repetition = column.MaxRepetitionLevel()
	}
	if _, variant := element.LogicalType.Value.(*format.VariantType); variant || depth > mostDepth {
		return nil, fmt.Errorf("column %q holds variants, or is nested too deeply; save it as JSON text", s.name)
	}
	for _, below := range column.Columns() {
		child, err := w.shapeOf(below, depth+1)
		if err != nil {
			return nil, err
		}
		s.children = append(s.children, child)
	}
	if depth > 0 && len(s.children) == 0 {
		if s.add, s.isText = appenderOf(element, column.Type(), w.local); s.add == nil {
			return nil, fmt.Errorf("column %q has the type %s, which cannot be read", s.name, column.Type())
		}
		if element.Type.V == format.Int32 {
			s.add = narrowed(s.add)
		}
		w.leaves++
	}
	s.end = w.leaves
	if holdsList(element) && len(s.children) == 1 && s.children[0].repetition > 0 {
		// Old writers have no group around the item, and say so by these names.
		list := s.children[0]
		s.wrapper = true
		list.wrapper = len(list.children) == 1 && list.name != "array" && !strings.HasSuffix(list.name, "_tuple")
	}
	return s, nil
}

func holdsList(element *format.SchemaElement) bool {
	switch element.LogicalType.Value.(type) {
	case *format.ListType, *format.MapType:
		return true
	}
	return element.ConvertedType.Valid
}

func (s *shape) isFlat() bool { return s.add != nil && s.repetition == 0 }

// record holds, for each leaf, the values of one row that are still to be written.
type record [][]parquet.Value

func (r record) fill(row parquet.Row) {
	clear(r)
	for column, values := range row.Range {
		r[column] = values
	}
}

// absent tells whether a node is null or an empty list, and then takes the values that say so.
func (r record) absent(s *shape) bool {
	if r[s.first][0].DefinitionLevel() >= s.defined {
		return false
	}
	for leaf := s.first; leaf < s.end; leaf++ {
		r[leaf] = r[leaf][1:]
	}
	return true
}

// appendCell writes a column of the table. It may stop once dst is longer than limit.
func (r record) appendCell(dst []byte, s *shape, limit int) []byte {
	if s.repetition == 0 && r.absent(s) {
		return dst
	}
	if s.isFlat() {
		return s.add(dst, r[s.first][0])
	}
	return r.appendJSON(dst, s, limit)
}

func (r record) appendJSON(dst []byte, s *shape, limit int) []byte {
	switch absent := r.absent(s); {
	case absent && s.repetition > 0:
		return append(dst, "[]"...)
	case absent:
		return append(dst, "null"...)
	case s.repetition == 0:
		return r.appendItem(dst, s, limit)
	}
	dst = r.appendItem(append(dst, '['), s, limit)
	for len(dst) <= limit && len(r[s.first]) > 0 && r[s.first][0].RepetitionLevel() == s.repetition {
		dst = r.appendItem(append(dst, ','), s, limit)
	}
	return append(dst, ']')
}

func (r record) appendItem(dst []byte, s *shape, limit int) []byte {
	switch {
	case len(dst) > limit:
		return dst
	case s.wrapper:
		return r.appendJSON(dst, s.children[0], limit)
	case s.add != nil:
		start := len(dst)
		dst, r[s.first] = s.add(dst, r[s.first][0]), r[s.first][1:]
		if text := dst[start:]; s.isText || len(text) > 0 && !json.Valid(text) { // such as an infinity
			return appendQuoted(dst[:start], string(text))
		} else if len(text) == 0 {
			return append(dst, "null"...)
		}
		return dst
	}
	separator := byte('{')
	for _, child := range s.children {
		dst = append(appendQuoted(append(dst, separator), child.name), ':')
		dst, separator = r.appendJSON(dst, child, limit), ','
	}
	return append(dst, '}')
}

func appendQuoted(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // any string can be written
	return append(dst, quoted...)
}
