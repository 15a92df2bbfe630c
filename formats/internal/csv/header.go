package csv

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// mostLinesAbove is how far down a header is looked for, not counting comments and empty lines.
const mostLinesAbove = 100

// candidate is one of the first records, seen as a possible header.
type candidate struct {
	record
	start, end codec.Position
	crlf       bool
	afterGap   bool       // an empty line comes before it
	comment    *candidate // the comment just above it, without its #

	separator byte
	cells     []string
	layout    layout // where the separator is spaces
}

// search looks for the header among the first records.
type search struct {
	*reader
	seen  []*candidate
	ended bool // there is no more, or none that may be waited for
	given byte // the separator, as the caller or a line sep=; gives it
	batch pipe.Batch
}

// at gives the i-th record that is not empty or a comment, or nil. It waits for live input only if told to.
func (s *search) at(i int, wait bool) (*candidate, error) {
	var gap bool
	var comment *candidate
	for i >= len(s.seen) && !s.ended && (wait || !s.lines.WouldWait()) {
		if len(s.seen) == 0 {
			s.lines.Forget() // of the comments so far, only the last and the notes are needed
		}
		start := s.lines.Keep()
		next, err := s.readRecord(separators + " ")
		if errors.Is(err, errOpenQuote) { // with the right separator, the quote may turn out to be inside a cell
			s.lines.Return(start)
			next.text, err = s.lines.Next()
		}
		s.ended = errors.Is(err, io.EOF)
		if s.ended {
			break
		} else if err != nil {
			return nil, err
		}
		next.text = bytes.Clone(next.text)
		c := &candidate{record: next, start: start, end: s.lines.Keep(), crlf: s.lines.CRLF, afterGap: gap, comment: comment}
		text := trimRight(next.text)
		if !s.in.Live { // on a pipe, quotes may mean "verbatim"
			text = bytes.Trim(text, `"`)
		}
		switch {
		case bytes.HasPrefix(next.text, []byte(failedMark)):
			return nil, codec.UpstreamFailure(string(next.text[len(failedMark):]))
		case len(s.seen) > 0 && isMark(next.text) || len(s.seen) > 0 && s.lines.Kept(s.seen[0].start) > mostBytesAhead:
			s.ended = true
		case len(s.seen) == 0 && len(text) == 5 && bytes.EqualFold(text[:4], []byte("sep=")):
			s.given = text[4]
		case len(s.seen) == 0 && bytes.HasPrefix(text, []byte(fence)):
			s.fenced = true
		case s.isComment(next.text):
			s.notes.Add(next.text, next.line)
			c.text, c.comment = append([]byte{' '}, c.text[1:]...), nil
			if !isRule(c.text) {
				comment = c
			}
		case len(bytes.Trim(next.text, separators+" \r\x00")) == 0 || isRule(next.text):
			gap = true
		default:
			s.seen, s.hashes = append(s.seen, c), max(s.hashes, numberedRows) // a row may start with #1, but no header
		}
	}
	if i < len(s.seen) {
		return s.seen[i], nil
	}
	return nil, nil
}

// split gives the cells of a record, or none if its quotes do not fit the separator.
func (s *search) split(c *candidate, separator byte, header *candidate) []string {
	if c == nil {
		return nil
	}
	s.batch.Reset()
	if separator == spaces {
		appendSpans(&s.batch, c.text, header.layout.split(c.text))
	} else if appendCells(&s.batch, c.text, separator, math.MaxInt) != nil {
		return nil
	}
	return cellsOf(s.batch.Pending())
}

// chooseSeparator splits a possible header. It prefers a separator that also fits the row below, then the most cells.
func (s *search) chooseSeparator(c, below *candidate) {
	c.separator, c.cells = ',', s.split(c, ',', nil)
	const fitsBelow = codec.MaxLineBytes // a score that no count of cells reaches
	best := 0
	for _, separator := range []byte(separators) {
		cells := s.split(c, separator, nil)
		score := len(cells)
		if len(s.split(below, separator, nil)) == len(cells) {
			score += fitsBelow
		}
		if separator == s.given || s.given == 0 && len(cells) > 1 && score > best {
			c.separator, c.cells, best = separator, cells, score
		}
	}
	tabsMisfit := c.separator == '\t' && best < fitsBelow && below != nil
	if best == 0 || tabsMisfit && (hasTabPadding(c.text) || hasTabPadding(below.text)) {
		s.align(c, below, best == 0)
	}
}

// hasTabPadding tells a line in which tabs may only line the columns up.
func hasTabPadding(line []byte) bool { return bytes.Contains(trimRight(line), []byte("\t\t")) }

// align splits a header as aligned columns if the row below fits them or, as a last resort, if it looks aligned.
func (s *search) align(c, below *candidate, lastResort bool) {
	var row []byte
	if below != nil {
		row = below.text
	}
	all := alignedHeader(c.text, row)
	if len(all) < 2 || len(all) > codec.MaxColumns {
		return
	}
	s.batch.Reset()
	appendSpans(&s.batch, c.text, all)
	names := cellsOf(s.batch.Pending())
	aligned := newLayout(c.text, all, names)
	if len(aligned.split(row)) == len(all) && below != nil ||
		lastResort && (len(spans(c.text, 2)) > 1 || normal.Recognises(names, s.in.Options)) {
		c.separator, c.cells, c.layout = spaces, names, aligned
	}
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func hasValue(cells []string) bool { return slices.ContainsFunc(cells, normal.IsValue) }

// isData tells a row that cannot be a header. Whole numbers can be names, as years are.
func isData(cells []string) bool {
	values, whole := 0, 0
	for _, cell := range cells {
		if normal.IsValue(cell) {
			values++
			if strings.Trim(cell, "0123456789") == "" {
				whole++
			}
		}
	}
	return values > whole && 2*values > len(cells)
}

// find gives the header: the first record, unless there is good reason to take it for a title.
func (s *search) find() (*candidate, error) {
	first, err := s.at(0, true)
	if err != nil {
		return nil, err
	} else if first == nil {
		return nil, io.EOF
	}
	header, widest := first, 0
	for i := 0; i < mostLinesAbove && i < len(s.seen); i++ {
		c := s.seen[i]
		below, err := s.at(i+1, i == 0 || s.lines.WouldWait() && s.unfinished(c))
		if err != nil {
			return nil, err
		}
		s.chooseSeparator(c, below)
		if marked := s.markedHeader(c, below); marked != nil {
			return marked, nil
		}
		if filled(c.cells) > widest && !hasValue(c.cells) {
			row := s.split(below, c.separator, c)
			switch recognised := normal.Recognises(c.cells, s.in.Options); {
			case recognised && len(row) >= filled(c.cells):
				return c, nil
			case recognised && (below == nil || c.separator != spaces),
				header == first && len(row) == len(c.cells) && hasValue(row) && s.mayBeTitle(i, widest):
				header = c
			}
		}
		if c.separator == spaces && header != c || isRemark(c.text) {
			widest = max(widest, 1)
		} else {
			widest = max(widest, filled(c.cells))
		}
	}
	return header, nil
}

// markedHeader gives a header that is marked as one: by the quotes that mean verbatim, or as a comment above data.
func (s *search) markedHeader(c, below *candidate) *candidate {
	if c == s.seen[0] {
		s.verbatim = s.isVerbatim(c)
		if s.verbatim {
			return c
		} else if commented := s.commentedHeader(c); commented != nil {
			return commented
		}
	}
	return s.remarkedHeader(c, below)
}

// unfinished tells whether the live input up to c may still be only titles and a header, so that more is needed.
func (s *search) unfinished(c *candidate) bool {
	first := s.seen[0]
	s.chooseSeparator(c, nil)
	if hasValue(c.cells) || hasValue(strings.Fields(string(c.text))) {
		return false
	}
	return len(c.cells) > len(first.cells) || looksLikeTitle(first) || isRemark(first.text)
}

// remarkedHeader gives a line that starts with % or //, without those, if it is a known header that fits the row below.
func (s *search) remarkedHeader(c, below *candidate) *candidate {
	if !isRemark(c.text) {
		return nil
	}
	bare := &candidate{record: record{append([]byte("  "), c.text[2:]...), c.line}, start: c.start, end: c.end, crlf: c.crlf}
	s.chooseSeparator(bare, below)
	row := s.split(below, bare.separator, bare)
	if len(row) == len(bare.cells) && hasValue(row) && normal.Recognises(bare.cells, s.in.Options) {
		return bare
	}
	return nil
}

// isRemark tells the comments of MATLAB and C, which are passed over as titles are.
func isRemark(line []byte) bool {
	return bytes.HasPrefix(line, []byte("% ")) || bytes.HasPrefix(line, []byte("//"))
}

// looksLikeTitle tells a line of words that single spaces part, or that has just one cell.
func looksLikeTitle(c *candidate) bool {
	return bytes.Contains(c.text, []byte(" ")) &&
		(filled(c.cells) <= 1 || c.separator == spaces && len(spans(c.text, 2)) == 1)
}

// mayBeTitle tells whether the records above record i can be taken for a title, in a table that is not recognised.
func (s *search) mayBeTitle(i, widest int) bool {
	c := s.seen[i]
	return i > 0 && len(c.cells) > 1 && (c.afterGap && (i == 1 || widest <= 1) || widest <= 1 && c.separator != spaces)
}

// commentedHeader gives the comment above a row of data if it names the row's cells, as NumPy writes it.
func (s *search) commentedHeader(row *candidate) *candidate {
	c := row.comment
	if c == nil {
		return nil
	}
	s.chooseSeparator(c, row)
	cells := s.split(row, c.separator, c)
	if len(cells) == len(c.cells) && !hasValue(c.cells) &&
		(isData(cells) || hasValue(cells) && normal.Recognises(c.cells, s.in.Options)) {
		c.end, s.commented = row.start, true
		return c
	}
	return nil
}

// isVerbatim tells the header of a stream on a pipe that asks not to be changed. See NewWire.
func (s *search) isVerbatim(c *candidate) bool {
	if !s.in.Live || c.line != 1 || c.text[0] != '"' || s.in.Options.HasTableFlags() {
		return false
	}
	cells := s.split(c, ',', nil)
	if cells == nil || !bytes.Equal(appendVerbatimHeader(nil, cells), c.text) {
		return false
	}
	c.separator, c.cells = ',', cells
	return true
}

// isRule tells a line that only draws, such as ---+--- or |:--|:--|.
func isRule(line []byte) bool {
	return len(bytes.Trim(line, "-=+|: \t")) == 0 &&
		(bytes.Contains(line, []byte("---")) || bytes.Contains(line, []byte("===")))
}
