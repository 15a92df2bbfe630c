package csv

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// spaces is the separator of aligned columns.
const spaces = ' '

// separators are tried in this order.
const separators = ",;\t|"

var errAfterQuote = errors.New("a cell goes on after its closing quote")

// endsInQuotes tells whether a quoted cell is still open at the end of the line. As in RFC 4180,
// only a quote at the start of a cell opens one; a cell starts after any of the given separators.
func endsInQuotes(line []byte, open bool, after string) bool {
	canOpen := !open
	for _, c := range line {
		switch {
		case open:
			open, canOpen = c != '"', true
		case c == '"' && canOpen:
			open = true
		default:
			canOpen = canOpen && c == ' ' || strings.IndexByte(after, c) >= 0
		}
	}
	return open
}

// isPadding tells the bytes that are dropped around a cell: white space, NUL, and the end-of-file mark of DOS.
func isPadding(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == 0 || c == 0x1a)
}

func trimLeft(text []byte, separator byte) []byte {
	for len(text) > 0 && isPadding(text[0]) && (text[0] != separator || separator == spaces) {
		text = text[1:]
	}
	return text
}

func trimRight(text []byte) []byte {
	for len(text) > 0 && isPadding(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// appendQuoted adds the quoted cell that text starts with, and gives what follows it.
func appendQuoted(batch *pipe.Batch, text []byte) []byte {
	cell := batch.BeginCell()
	for {
		var part []byte
		part, text, _ = bytes.Cut(text[1:], []byte{'"'})
		cell = append(cell, part...)
		if len(text) == 0 || text[0] != '"' {
			batch.EndCell(cell)
			return text
		}
		cell = append(cell, '"')
	}
}

// appendCells adds the cells of a record. After the first width of them, it leaves out those that are empty.
func appendCells(batch *pipe.Batch, text []byte, separator byte, width int) error {
	for n := 0; ; n++ {
		text = trimLeft(text, separator)
		end := 0
		if len(text) > 0 && text[0] == '"' {
			if n >= width && bytes.HasPrefix(text, []byte(`""`)) && !bytes.HasPrefix(text, []byte(`"""`)) {
				text = trimLeft(text[2:], separator)
			} else {
				text = trimLeft(appendQuoted(batch, text), separator)
			}
			if len(text) > 0 && text[0] != separator {
				return errAfterQuote
			}
		} else {
			if end = bytes.IndexByte(text, separator); end < 0 {
				end = len(text)
			}
			if cell := trimRight(text[:end]); n < width || len(cell) > 0 {
				batch.Append(cell)
			}
		}
		if end == len(text) {
			return nil
		}
		text = text[end+1:]
	}
}

// span is where a cell of aligned columns lies in its line, in bytes.
type span struct{ start, end int }

// spans splits a line at runs of at least gap spaces, or at tabs.
func spans(line []byte, gap int) []span {
	all := make([]span, 0, 16)
	for at := len(line) - len(trimLeft(line, spaces)); at < len(line); at = len(line) - len(trimLeft(line[at:], spaces)) {
		start, quoted := at, line[at] == '"'
		for open := false; at < len(line); at++ {
			if line[at] == '"' && quoted {
				open = !open
			} else if !open && isPadding(line[at]) &&
				(gap == 1 || line[at] != ' ' || at+1 == len(line) || isPadding(line[at+1])) {
				break
			}
		}
		all = append(all, span{start, at})
	}
	return all
}

// joinParts joins each date to its time of day or, if dates is false, each name to its [unit].
func joinParts(line []byte, all []span, dates bool) []span {
	joined := all[:0:0]
	for i, s := range all {
		cell := line[s.start:s.end]
		colon := bytes.IndexByte(cell, ':')
		isUnit, isClock := cell[0] == '[' || cell[0] == '(', (colon == 1 || colon == 2) && cell[0]-'0' <= 9
		if i > 0 && (!dates && isUnit || dates && isClock) {
			joined[len(joined)-1].end = s.end
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// alignedHeader splits the header of aligned columns, by the first row's number of cells if that is known.
func alignedHeader(line, row []byte) []span {
	narrow, wide := joinParts(line, spans(line, 1), false), spans(line, 2)
	words := spans(row, 1)
	fitsNarrow := len(words) == len(narrow) || len(joinParts(row, words, true)) == len(narrow)
	if len(wide) > 1 && (!fitsNarrow || len(spans(row, 2)) == len(wide) && len(words) == len(wide)) {
		return wide
	}
	return narrow
}

// layout is the header of aligned columns.
type layout struct {
	names []span // in characters
	// dayApart says that a date and its time of day are two columns.
	dayApart bool
}

func newLayout(line []byte, spans []span, names []string) layout {
	l := layout{names: make([]span, len(spans)), dayApart: slices.ContainsFunc(names[:len(names)-1], normal.IsDayName)}
	for i, name := range spans {
		l.names[i] = name.inCharacters(line)
	}
	return l
}

// split gives the cells of a row. Where some are missing, it goes by what lies below each name.
func (l layout) split(line []byte) []span {
	width, wide := len(l.names), spans(line, 2)
	if len(wide) == width {
		return wide
	}
	narrow := spans(line, 1)
	if l.dayApart && len(narrow) == width {
		return narrow
	}
	dated := joinParts(line, narrow, true)
	lacksCells := len(wide) < width && (len(wide) > 1 || len(dated) < width && l.names[1].start-l.names[0].end > 1)
	if lacksCells && bytes.IndexByte(line, '\t') < 0 {
		if placed := placeBelow(line, wide, l.names); placed != nil {
			return placed
		}
	}
	// If the only single space is the one inside a date, the row lacks a cell. Half of the date must not fill in for it.
	if len(dated) == width || len(narrow) == width && len(wide) == len(dated) {
		return dated
	}
	return narrow
}

// placeBelow assigns each cell to the name above it. It gives nil unless each is flush with one name, on the left
// or the right, and clear of the others. The header's spans count characters.
func placeBelow(line []byte, cells, header []span) []span {
	placed := make([]span, len(header))
	column := 0
	for _, cell := range cells {
		s := cell.inCharacters(line)
		for column < len(header) && header[column].end <= s.start {
			column++
		}
		if column == len(header) || s.start != header[column].start && s.end != header[column].end ||
			column+1 < len(header) && s.end > header[column+1].start {
			return nil
		}
		placed[column] = cell
		column++
	}
	return placed
}

func (s span) inCharacters(line []byte) span {
	start := utf8.RuneCount(line[:s.start])
	return span{start, start + utf8.RuneCount(line[s.start:s.end])}
}

func appendSpans(batch *pipe.Batch, line []byte, all []span) {
	for _, s := range all {
		if cell := line[s.start:s.end]; len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			batch.Append(bytes.ReplaceAll(cell[1:len(cell)-1], []byte(`""`), []byte(`"`)))
		} else {
			batch.Append(cell)
		}
	}
}

func cellsOf(row pipe.Row) []string {
	cells := make([]string, row.Len())
	for i := range cells {
		cells[i] = string(row.Cell(i))
	}
	return cells
}
