// Package csv reads delimited and aligned tables as people save them, and writes CSV.
package csv

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// Format is CSV. It takes whatever no other format claims.
var Format = codec.Format{
	Name:        "csv",
	Extensions:  []string{".csv"},
	Detect:      func([]byte) bool { return true },
	NewReader:   newReader,
	NewWriter:   commas.newWriter,
	NewAppender: commas.newAppender,
}

const (
	mostBytesAhead = 1 << 20
	// fence stands above and below a table that was copied from Markdown.
	fence = "```"
)

var markup = regexp.MustCompile(`^(?i)<(?:\?xml|!doctype|html)`)

var errOpenQuote = errors.New("a quote is opened and never closed")

type reader struct {
	in    *codec.Input
	lines *codec.Lines
	// The tuples have the schema of the first part. The header and table are those of the present one.
	schema pipe.Schema
	header normal.Header
	table  *normal.Table
	match  *pipe.Match // nil where the part has that schema
	part   pipe.Batch  // its tuples, before they are matched

	heading    *normal.Heading
	titles     int          // the number of lines above the first header, but for comments
	commented  bool         // that header is a comment
	notes      normal.Notes // since the last row
	nextHeader *candidate

	separator byte
	layout    layout // where the separator is spaces
	width     int
	crlf      bool // the header ends in CRLF, so a CR inside quotes belongs to the line end
	fenced    bool // the table is inside a Markdown fence
	verbatim  bool // see NewWire
	warned    bool // of a row that starts with #
	hashes    hashRows
	text      []byte
	cells     pipe.Batch
}

// record is one line, or several where a quoted cell holds line ends.
type record struct {
	text []byte
	line int
}

func newReader(in *codec.Input) (codec.Reader, error) { return NewReader(in, 0, normal.Notes{}) }

// NewReader reads a table with a separator that is known or, if that is 0, still to be found.
// The notes are what has been said of it elsewhere.
func NewReader(in *codec.Input, separator byte, notes normal.Notes) (codec.Reader, error) {
	r := &reader{in: in, lines: codec.NewLines(in), notes: notes}
	s := &search{reader: r, given: separator}
	found, err := s.find()
	if err != nil {
		return nil, err
	}
	r.crlf = found.crlf
	if s.given != separator {
		r.titles++
	}
	r.lines.Return(found.end)
	names := found.cells
	if !r.verbatim {
		if names, err = r.checkHeader(found); err != nil {
			return nil, in.Fault(found.line, err)
		}
	}
	r.notes.Cut(found.line)
	for _, title := range s.seen {
		if title.line < found.line {
			r.notes.Add(title.text, title.line)
			r.titles++
		}
	}
	r.heading = normal.NewHeading(names, in.Options)
	r.header = r.readHeader(found, names)
	if r.table, err = normal.New(in, r.header); err != nil {
		return nil, err
	}
	r.schema = r.table.Schema()
	return r, nil
}

// readHeader starts below a header, and gives all that is known of its table.
func (r *reader) readHeader(found *candidate, names []string) normal.Header {
	r.separator, r.layout = found.separator, found.layout
	r.notes.Cut(found.line)
	header := normal.Header{
		Names: names, Notes: r.notes, Line: found.line, LocalNumbers: r.separator != ',', Verbatim: r.verbatim,
	}
	r.notes, r.hashes = normal.Notes{}, numberedRows
	if r.verbatim || len(names) == 0 || r.heading.HoldsValues(names[0]) {
		r.hashes = noRows
	}
	r.lookAhead(&header)
	r.lines.Release()
	return header
}

// checkHeader gives the names. It refuses what is no header, unless --column names the columns of a table that has none.
func (r *reader) checkHeader(found *candidate) ([]string, error) {
	switch {
	case found.cells == nil:
		return nil, errAfterQuote
	case bytes.ContainsFunc(trimRight(found.text), func(c rune) bool { return c < '\t' }):
		return nil, errors.New("this is not text, nor any format that can be read; " +
			"UTF-16 needs a byte-order mark, or --encoding utf-16le")
	case markup.Match(found.text):
		return nil, errors.New("this is XML or HTML of a kind that cannot be read")
	case endsInQuotes(found.text, false, string(found.separator)):
		return nil, errOpenQuote
	case !isData(found.cells):
		return found.cells, nil
	case slices.ContainsFunc(r.in.Options.Column, normal.IsByPosition):
		r.lines.Return(found.start)
		return make([]string, len(found.cells)), nil
	case normal.IsValue(found.cells[0]): // a header may hold dates, but not as its first cell
		return nil, errors.New("there is no header: add one, or name the columns by position, " +
			"as in --column time=1 --column range=2")
	default:
		return found.cells, nil
	}
}

func (r *reader) readRecord(separators string) (record, error) {
	text, err := r.lines.Next()
	if err != nil {
		return record{}, err
	}
	return r.finishRecord(text, separators)
}

// finishRecord takes the line just read, and reads on while a quoted cell is open.
func (r *reader) finishRecord(text []byte, separators string) (record, error) {
	next := record{text, r.lines.Number}
	if bytes.IndexByte(text, '"') < 0 || r.isComment(text) || !endsInQuotes(text, false, separators) {
		return next, nil
	}
	r.text = append(r.text[:0], text...)
	for open := true; open; open = endsInQuotes(text, true, separators) {
		if r.lines.CRLF && !r.crlf && r.table != nil {
			r.text = append(r.text, '\r') // in a file with LF line ends, the CR is part of the cell
		}
		var err error
		if text, err = r.lines.Next(); errors.Is(err, io.EOF) || len(r.text) > codec.MaxLineBytes {
			return next, r.in.Fault(next.line, errOpenQuote)
		} else if err != nil {
			return next, err
		}
		r.text = append(append(r.text, '\n'), text...)
	}
	next.text = r.text
	return next, nil
}

func (r *reader) Schema() pipe.Schema { return r.schema }

func (r *reader) Read(batch *pipe.Batch) (mark pipe.Mark, err error) {
	for {
		if r.nextHeader != nil {
			if err := r.beginPart(); err != nil {
				return mark, err
			}
		}
		if r.match == nil {
			mark, err = r.readPart(batch)
		} else {
			r.part.Reset()
			mark, err = r.readPart(&r.part)
			r.match.Append(batch, &r.part)
		}
		if r.nextHeader == nil || batch.Full() || r.in.Live && batch.Len() > 0 {
			return mark, err
		}
	}
}

// readPart is Read, up to the next header.
func (r *reader) readPart(batch *pipe.Batch) (pipe.Mark, error) {
	standard := r.plainCommas() // after a row that needs rewriting, the rest of the batch is read line by line
	for r.nextHeader == nil && !batch.Full() && (batch.Len() == 0 || !r.lines.WouldWait()) {
		if standard && r.lines.Ready() && r.notes.Empty() {
			standard = r.appendStandard(batch)
			if standard {
				continue
			}
		}
		text, err := r.lines.Next()
		if errors.Is(err, io.EOF) {
			return pipe.Mark{}, cmp.Or(r.checkNotes(), err)
		} else if err != nil {
			return pipe.Mark{}, err
		}
		if mark, err := r.take(batch, record{text, r.lines.Number}); err != nil || mark.Kind != pipe.NoMark {
			return mark, err
		}
	}
	return pipe.Mark{}, nil
}

// take deals with the line just read, which may be a row, a mark, a comment or the start of another part.
func (r *reader) take(batch *pipe.Batch, next record) (mark pipe.Mark, err error) {
	if len(next.text) == 0 || !isDigit(next.text[0]) || r.heading.Numbered {
		if r.nextHeader = r.headerFrom(next); r.nextHeader != nil || r.isBlank(next.text) {
			return mark, nil
		}
		if r.isComment(next.text) {
			return r.parseMark(next)
		}
	}
	if err := r.checkNotes(); err != nil {
		return mark, err
	}
	var fault *pipe.DataError
	if r.appendPlain(batch, next.text) {
		fault = r.table.End(batch, r.in.Place(next.line), true)
	} else if next, err = r.finishRecord(next.text, string(r.separator)); err != nil {
		return mark, err
	} else {
		fault = r.add(batch, next)
	}
	if fault != nil {
		return mark, r.in.Reject(next.text, fault)
	}
	return mark, nil
}

// checkNotes ends the input if comments that no header follows say other than what the rows are read by.
func (r *reader) checkNotes() error {
	if r.notes.Empty() {
		return nil
	}
	notes := r.notes
	r.notes = normal.Notes{}
	if fault := r.table.Check(notes); fault != nil {
		return fault
	}
	return nil
}

// appendStandard takes the next few thousand bytes at once, if all their rows can stay as they are.
func (r *reader) appendStandard(batch *pipe.Batch) bool {
	const atOnce = 8 << 10
	text, before := r.lines.Ahead(atOnce), batch.Len()
	if !r.table.AppendLines(batch, text, r.in.Place(r.lines.Number+1)) {
		return false
	}
	r.lines.Skip(len(text), batch.Len()-before)
	return true
}

// appendPlain takes a row of plain CSV, and splits it as it is copied. For any other row it adds nothing.
func (r *reader) appendPlain(batch *pipe.Batch, text []byte) bool {
	if !r.plainCommas() || len(text) < r.width {
		return false
	}
	cells, plain := batch.AppendLine(text)
	if !plain || cells != r.width {
		batch.DropPending()
		return false
	}
	return true
}

func (r *reader) plainCommas() bool { return r.separator == ',' && !r.fenced }

func (r *reader) add(batch *pipe.Batch, next record) *pipe.DataError {
	if err := r.appendCells(batch, next.text); err != nil {
		batch.DropPending()
		return r.in.Fault(next.line, err)
	}
	if batch.Pending().Len() != r.width && isRule(next.text) {
		batch.DropPending()
		return nil
	}
	if r.isPlain(next.text) {
		return r.table.End(batch, r.in.Place(next.line), true)
	}
	return r.table.EndCells(batch, r.in.Place(next.line))
}

// isPlain tells a row, not split by commas, whose numbers can have no decimal comma or thousands mark to rewrite.
func (r *reader) isPlain(text []byte) bool {
	return r.separator != ',' && !slices.ContainsFunc(text, func(c byte) bool {
		return c == ',' || c == ' ' && r.separator != spaces || c == '\'' || c >= utf8.RuneSelf
	})
}

func (r *reader) appendCells(batch *pipe.Batch, text []byte) error {
	if r.separator == spaces {
		appendSpans(batch, text, r.layout.split(text))
		return nil
	}
	return appendCells(batch, text, r.separator, r.width)
}

// isBlank tells a row without any cell. A row of nulls on the wire has just its first cell quoted, and is not blank.
func (r *reader) isBlank(text []byte) bool {
	rest, ok := bytes.CutPrefix(text, []byte(`""`))
	if ok && len(rest) == r.width-1 && len(bytes.Trim(rest, string(r.separator))) == 0 {
		return false
	}
	for i := 0; i < len(text); i++ {
		if text[i] == '"' && i+1 < len(text) && text[i+1] == '"' && (i+2 == len(text) || text[i+2] != '"') {
			i++
		} else if text[i] != r.separator && !isPadding(text[i]) {
			return r.fenced && string(trimRight(text)) == fence
		}
	}
	return true
}
