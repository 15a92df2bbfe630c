package normal

import (
	"slices"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Heading knows a table's header when it is met again, as where files were joined: in any order of its columns and, for
// a recognised table, under any of their names.
type Heading struct {
	// Recognised says that the table is of a kind whose columns have standard names.
	Recognised bool
	// Numbered says that some names are numbers, as years are.
	Numbered bool
	// Valued says that the first row has a number or a date, where a name cannot be data.
	Valued bool

	names   map[string]bool // in lower case
	lengths [256]uint32     // by first byte, in either case: a bit for each length, modulo 32
	options codec.ReadOptions
}

// NewHeading takes the cells of the header.
func NewHeading(names []string, options codec.ReadOptions) *Heading {
	h := newHeading(names)
	h.Recognised, h.options = Recognises(names, options), options
	return h
}

func newHeading(names []string) *Heading {
	h := &Heading{names: make(map[string]bool, len(names))}
	for _, name := range names {
		if name != "" {
			h.names[strings.ToLower(name)], h.Numbered = true, h.Numbered || isDigit(name[0])
			for _, form := range [...]string{name, strings.ToLower(name), strings.ToUpper(name)} {
				h.lengths[form[0]] |= 1 << (len(name) % 32)
			}
		}
	}
	return h
}

func (h *Heading) has(cell []byte) bool {
	return len(cell) > 0 && h.lengths[cell[0]]>>(len(cell)%32)&1 != 0 && h.names[strings.ToLower(string(cell))]
}

// Begins tells whether one of a row's first two cells is a name of the header. It is quick.
func (h *Heading) Begins(row pipe.Row) bool {
	return h.has(row.Cell(0)) || row.Len() > 1 && h.has(row.Cell(1))
}

// Matches tells whether a row's cells are a header of the same table.
func (h *Heading) Matches(cells []string) bool {
	known, filled, worded := map[string]bool{}, 0, false
	for _, cell := range cells {
		if lower := strings.ToLower(cell); h.names[lower] {
			known[lower], worded = true, worded || !IsValue(cell)
		} else if IsValue(cell) {
			return false
		}
		if cell != "" {
			filled++
		}
	}
	switch {
	case worded && len(known) > 1 && (len(known) == filled && filled == len(cells) || len(known) == len(h.names)):
		return true
	case worded && h.Valued && 2*len(known) > len(cells) &&
		!slices.ContainsFunc(cells, func(cell string) bool { return isNull([]byte(cell)) }):
		return true
	default:
		return h.Recognised && Recognises(cells, h.options)
	}
}

// HoldsValues tells whether the column of this name has times or measurements, rather than what may be any text.
func (h *Heading) HoldsValues(name string) bool {
	all := readings(name)
	isLabel := func(r reading) bool { return r.field.quantity == label }
	return isTimestampName(name) || h.Recognised && len(all) > 0 && !slices.ContainsFunc(all, isLabel)
}
