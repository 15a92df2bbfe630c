package csv

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// Files that were joined, as by cat, are read as parts. Each has its own header and notes, and so its own order of
// columns, units and time scale. The tuples have the columns of the first.

// asHeader gives a line as a candidate if it is a header of the same table, and otherwise nil.
func (r *reader) asHeader(line record) *candidate {
	text := line.text
	if r.verbatim || len(text) == 0 || isDigit(text[0]) && !r.heading.Numbered {
		return nil
	}
	switch {
	case text[0] == '#' && !r.commented:
		return nil
	case text[0] == '#':
		text = append([]byte{' '}, text[1:]...)
	case isRemark(text):
		text = append([]byte("  "), text[2:]...)
	}
	if !r.heading.Numbered && hasNumber(text, r.separator) {
		return nil
	}
	if !r.heading.Recognised && !r.heading.Begins(r.split(text)) {
		return nil
	}
	c := &candidate{record: record{bytes.Clone(text), line.line}}
	s := &search{reader: r}
	if s.chooseSeparator(c, nil); r.heading.Matches(c.cells) {
		return c
	}
	if r.separator == spaces && r.heading.Matches(s.split(c, spaces, &candidate{layout: r.layout})) {
		return c
	}
	return nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// hasNumber tells whether a cell starts with a digit, after any sign. It makes quick work of almost all rows.
func hasNumber(text []byte, separator byte) bool {
	starts := true
	for _, c := range text {
		if starts && isDigit(c) {
			return true
		}
		starts = c == separator || starts && (c == ' ' || c == '"' || c == '-' || c == '+')
	}
	return false
}

// split gives the cells of a line, until the next call. There is at least one.
func (r *reader) split(text []byte) pipe.Row {
	r.cells.Reset()
	if r.separator == spaces {
		appendSpans(&r.cells, text, r.layout.split(text))
	} else {
		_ = appendCells(&r.cells, text, r.separator, math.MaxInt) // a fault shows when the row is read
	}
	if r.cells.Pending().Len() <= 0 {
		r.cells.Append(nil)
	}
	return r.cells.Pending()
}

// isNoRow tells a line that may be a title, if the first part had titles too.
func (r *reader) isNoRow(text []byte) bool {
	if r.titles == 0 || isDigit(text[0]) {
		return false
	}
	row := r.split(text)
	return row.Len() != r.width || !hasNumber(text, r.separator) || 2*filled(cellsOf(row)) <= r.width
}

// headerFrom gives the header of the next part, if the line just read is that, or one of the titles above it. There may
// be as many of those as the first part had. For any other line it gives nil, and reads no further.
func (r *reader) headerFrom(line record) *candidate {
	if c := r.asHeader(line); c != nil || len(line.text) == 0 || r.isComment(line.text) || !r.isNoRow(line.text) {
		return c
	}
	start, notes := r.lines.Keep(), r.notes.Clone() // the line stays where it is, since no kept byte is overwritten
	defer r.lines.Release()
	notes.Add(line.text, line.line)
	for left := r.titles - 1; left >= 0 && r.lines.Kept(start) < mostBytesAhead && !r.lines.WouldWait(); {
		text, err := r.lines.Next()
		if err != nil || isMark(text) {
			break // a fault shows when the line is read again
		}
		if c := r.asHeader(record{text, r.lines.Number}); c != nil {
			r.notes = notes
			return c
		}
		if !r.isBlank(text) && !r.isComment(text) && !isRule(text) {
			if left--; !r.isNoRow(text) {
				break
			}
		}
		notes.Add(text, r.lines.Number)
	}
	r.lines.Return(start)
	return nil
}

// beginPart reads on under the header that has just been met.
func (r *reader) beginPart() error {
	found, before := r.nextHeader, r.header
	r.nextHeader = nil
	found.start = r.lines.Keep()
	found.end = found.start
	s := &search{reader: r, seen: []*candidate{found}}
	below, err := s.at(1, true)
	if err != nil {
		return err
	}
	s.chooseSeparator(found, below)
	r.lines.Return(found.end)
	header := r.readHeader(found, found.cells)
	if slices.Equal(header.Names, before.Names) && slices.Equal(header.Units, before.Units) {
		if header.Notes.Equal(before.Notes) {
			return nil // what the rows above have shown of their dates and numbers still holds
		}
		if header.Notes.Empty() && r.table.Noted() {
			return r.in.Fault(found.line, errors.New("this header lacks the comments on times, frame or units that the one "+
				"before had, so they may or may not hold; repeat them, or give the files apart"))
		}
	}
	if r.table, err = normal.New(r.in, header); err != nil {
		return err
	}
	r.header = header
	if r.match, err = codec.MatchPart(r.table.Schema(), r.schema); err != nil {
		return r.in.Fault(found.line, fmt.Errorf("another table starts here, and %w; give the files apart", err))
	}
	return nil
}
