package edge

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Record is one row of CSV. Its methods read the fields of the port's type, by their positions in that.
type Record struct {
	text    []byte   // as it came
	cells   [][]byte // valid until the next is read
	unquote []byte
	columns []int // the cell of each field

	fault   error
	atField int // or −1
}

var (
	errAfterQuote = errors.New("a cell goes on after its closing quote")
	errOpenQuote  = errors.New("a quote is opened and never closed")
	errNotUTF8    = errors.New("the text is not UTF-8")
)

// padding is dropped around a cell.
const padding = " \t\r\x00\x1a"

// split reads the record that text starts with. It gives its length, or 0 if more must come first.
func (r *Record) split(text []byte, crlf bool) int {
	r.cells, r.fault, r.atField = r.cells[:0], nil, -1
	end := bytes.IndexByte(text, '\n')
	if end < 0 {
		return 0
	}
	r.text = bytes.TrimSuffix(text[:end], []byte("\r"))
	if text[0] != '#' && bytes.IndexByte(r.text, '"') >= 0 {
		return r.splitQuoted(text, crlf)
	}
	start := 0
	for i, c := range text[:end+1] {
		if c == ',' || c == '\n' {
			r.add(text[start:i])
			start = i + 1
		}
	}
	return end + 1
}

func (r *Record) add(cell []byte) {
	if len(cell) > 0 && (cell[0] <= ' ' || cell[len(cell)-1] <= ' ') {
		cell = bytes.Trim(cell, padding)
	}
	r.cells = append(r.cells, cell[:len(cell):len(cell)])
}

func (r *Record) splitQuoted(text []byte, crlf bool) int {
	r.unquote = r.unquote[:0]
	for rest := text; ; {
		quoted := bytes.HasPrefix(bytes.TrimLeft(rest, padding), []byte(`"`))
		if quoted {
			rest = r.addQuoted(bytes.TrimLeft(rest, padding), crlf)
		}
		end := bytes.IndexAny(rest, ",\n")
		switch {
		case end < 0:
			return 0
		case !quoted:
			r.add(rest[:end])
		case len(bytes.Trim(rest[:end], padding)) > 0:
			r.fault = errAfterQuote
		}
		if length := len(text) - len(rest) + end; rest[end] == '\n' {
			r.text = bytes.TrimSuffix(text[:length], []byte("\r"))
			return length + 1
		}
		rest = rest[end+1:]
	}
}

// addQuoted adds the quoted cell that text starts with, and gives what follows it.
func (r *Record) addQuoted(text []byte, crlf bool) []byte {
	start := len(r.unquote)
	for i := 1; i+1 < len(text); i++ {
		switch {
		case text[i] == '"' && text[i+1] != '"':
			r.cells = append(r.cells, r.unquote[start:len(r.unquote):len(r.unquote)])
			return text[i+1:]
		case text[i] == '"', crlf && text[i] == '\r' && text[i+1] == '\n':
			i++
		}
		r.unquote = append(r.unquote, text[i])
	}
	return nil
}

// isBlank tells a row without any cell. A row of nulls has its first cell quoted, and is not blank.
func (r *Record) isBlank() bool {
	for _, cell := range r.cells {
		if len(cell) > 0 {
			return false
		}
	}
	return !bytes.HasPrefix(r.text, []byte(`""`))
}

func (r *Record) cell(field int) []byte { return r.cells[r.columns[field]] }

func (r *Record) check(field int, err error) {
	if err != nil && r.fault == nil {
		r.fault, r.atField = err, field
	}
}

// Double reads a number.
func (r *Record) Double(field int) expr.Number {
	n, err := ParseDouble(r.cell(field))
	r.check(field, err)
	return n
}

// Integer reads a whole number.
func (r *Record) Integer(field int) expr.Number {
	n, err := ParseInteger(r.cell(field))
	r.check(field, err)
	return n
}

// Time reads a time.
func (r *Record) Time(field int) pipe.Time {
	t, err := ParseTime(r.cell(field))
	r.check(field, err)
	return t
}

// Text reads text, which is valid until the port's next item.
func (r *Record) Text(field int) []byte {
	if !utf8.Valid(r.cell(field)) {
		r.check(field, errNotUTF8)
	}
	return r.cell(field)
}
