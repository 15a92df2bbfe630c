package expr

import (
	"bytes"

	"orbpipe/pipe"
)

// Identifier is the type of a column whose cells are equal only if they are spelled alike, as the tracklets 7.1 and
// 7.10 are not. It is otherwise like Untyped. Nobody declares it: a column has it by its name, and keeps it when a
// query renames it.
const Identifier = pipe.Text + 1

// TypeOf gives the type by which a column's cells are compared.
func TypeOf(column pipe.Column) pipe.Type {
	if column.Type == pipe.Untyped && pipe.IsIdentifier(column.Name) {
		return Identifier
	}
	return column.Type
}

// Type gives the type of a column that holds the expression.
func (e *Expr) Type() pipe.Type {
	if e.identifier {
		return Identifier
	}
	return e.Declared
}

// compareIdentifiers puts 9 before 10, as for any cells, but finds only those equal that are spelled alike.
func compareIdentifiers(a, b []byte) int {
	if order := compareCells(a, b); order != 0 {
		return order
	}
	return bytes.Compare(a, b)
}

// unpadded gives 10 for 00010 and for 10.0.
func unpadded(cell []byte) []byte {
	for len(cell) > 1 && cell[0] == '0' && cell[1] != '.' {
		cell = cell[1:]
	}
	end := len(cell)
	for end > 0 && cell[end-1] == '0' {
		end--
	}
	if end > 0 && cell[end-1] == '.' {
		return cell[:end-1]
	}
	return cell
}

// isNamed tests whether an identifier is the one that a number literal spells. A whole number may be padded with zeros.
func isNamed(identifier, number *Expr) func(*Tuple) Truth {
	text, wanted, whole := identifier.text, number.spelling, isDigits(number.spelling)
	if whole {
		wanted = unpadded(wanted)
	}
	return func(t *Tuple) Truth {
		cell := text(t)
		if len(cell) == 0 {
			return Unknown
		}
		if whole {
			cell = unpadded(cell)
		}
		return truthOf(bytes.Equal(cell, wanted))
	}
}

// isNamedAmong is isNamed for any of many numbers.
func isNamedAmong(identifier *Expr, numbers []*Expr) func(*Tuple) Truth {
	whole, others := map[string]bool{}, map[string]bool{}
	for _, number := range numbers {
		if isDigits(number.spelling) {
			whole[string(unpadded(number.spelling))] = true
		} else {
			others[string(number.spelling)] = true
		}
	}
	return func(t *Tuple) Truth {
		if cell := identifier.text(t); len(cell) > 0 {
			return truthOf(whole[string(unpadded(cell))] || others[string(cell)])
		}
		return Unknown
	}
}
