// Package csv reads delimited and aligned tables as people save them, and writes CSV.
package csv

import (
	"bytes"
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
	table *normal.Table

	separator byte
	layout    layout // where the separator is spaces
	width     int
	crlf      bool // the header ends in CRLF, so a CR inside quotes belongs to the line end
	fenced    bool // the table is inside a Markdown fence
	verbatim  bool // see NewWire
	warned    bool // of a row that starts with #
	text      []byte
}

// record is one line, or several where a quoted cell holds line ends.
type record struct {
	text []byte
	line int
}

func newReader(in *codec.Input) (codec.Reader, error) {
	r := &reader{in: in, lines: codec.NewLines(in)}
	found, err := (&search{reader: r}).find()
	if err != nil {
		return nil, err
	}
	r.separator, r.layout = found.separator, found.layout
	r.lines.Return(found.start)
	if _, err := r.lines.Next(); err != nil {
		return nil, err
	}
	r.crlf = r.lines.CRLF
	r.lines.Return(found.end)
	header := normal.Header{Names: found.cells, Line: found.line, LocalNumbers: r.separator != ',', Verbatim: r.verbatim}
	if !r.verbatim {
		if err := r.checkHeader(found, &header); err != nil {
			return nil, in.Fault(found.line, err)
		}
	}
	r.lookAhead(&header)
	r.lines.Release()
	if r.table, err = normal.New(in, header); err != nil {
		return nil, err
	}
	return r, nil
}

// checkHeader refuses what is no header, unless --column names the columns of a table that has none.
func (r *reader) checkHeader(found *candidate, header *normal.Header) error {
	switch {
	case found.cells == nil:
		return errAfterQuote
	case bytes.ContainsFunc(trimRight(found.text), func(c rune) bool { return c < '\t' }):
		return errors.New("this is not text, nor any format that can be read; " +
			"UTF-16 needs a byte-order mark, or --encoding utf-16le")
	case markup.Match(found.text):
		return errors.New("this is XML or HTML of a kind that cannot be read")
	case endsInQuotes(found.text, false, string(r.separator)):
		return errOpenQuote
	case !isData(found.cells):
		return nil
	case slices.ContainsFunc(r.in.Options.Column, normal.IsByPosition):
		header.Names = make([]string, len(found.cells))
		r.lines.Return(found.start)
		return nil
	case normal.IsValue(found.cells[0]): // a header may hold dates, but not as its first cell
		return errors.New("there is no header: add one, or name the columns by position, " +
			"as in --column time=1 --column range=2")
	default:
		return nil
	}
}

// lookAhead takes the row of units, if there is one, and a sample of the rows, which stay to be read.
func (r *reader) lookAhead(header *normal.Header) {
	named := len(header.Names)
	for named > 1 && header.Names[named-1] == "" && !r.verbatim {
		named--
	}
	r.width, header.Sample = len(header.Names), new(pipe.Batch)
	start := r.lines.Keep()
	var rows pipe.Batch
	wait := true // for the first row only
	for rows.Len() < normal.SampleRows && r.lines.Kept(start) < mostBytesAhead && (wait || !r.lines.WouldWait()) {
		next, err := r.readRecord(string(r.separator))
		if err != nil || isMark(next.text) {
			break // a fault shows when the row is read
		}
		if r.isBlank(next.text) || isComment(next.text) {
			continue
		}
		if wait && !r.verbatim && isRule(next.text) {
			start = r.lines.Keep()
			continue
		}
		if !r.appendPlain(&rows, next.text) {
			err = r.appendCells(&rows, next.text)
		}
		if err != nil || rows.Pending().Len() < named || rows.Pending().Len() > r.width {
			rows.DropPending()
			wait = false
			continue
		}
		for rows.Pending().Len() < r.width {
			rows.Append(nil)
		}
		if wait && header.Units == nil && r.takeUnits(header, rows.Pending()) {
			rows.DropPending()
			start = r.lines.Keep()
			continue
		}
		rows.EndRow(pipe.Stamp{Place: r.in.Place(next.line)})
		wait = false
	}
	r.lines.Return(start)
	r.dropEmptyColumns(header, &rows, named)
}

func (r *reader) takeUnits(header *normal.Header, row pipe.Row) bool {
	cells := cellsOf(row)
	if r.verbatim || !normal.IsUnitsRow(header.Names, cells) || !normal.Recognises(header.Names, r.in.Options) {
		return false
	}
	header.Units = cells
	return true
}

// dropEmptyColumns leaves out the last columns where they have neither a name nor a cell, as spreadsheets leave them.
func (r *reader) dropEmptyColumns(header *normal.Header, rows *pipe.Batch, named int) {
	for i := 0; i < rows.Len() && named < r.width; i++ {
		for column := named; column < r.width; column++ {
			if len(rows.Row(i).Cell(column)) > 0 {
				named = column + 1
			}
		}
	}
	if named == r.width {
		header.Sample = rows
		return
	}
	r.width, header.Names = named, header.Names[:named]
	for i := range rows.Len() {
		header.Sample.AppendCells(rows.Row(i), 0, named)
		header.Sample.EndRow(rows.Stamp(i))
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
	if bytes.IndexByte(text, '"') < 0 || text[0] == '#' || !endsInQuotes(text, false, separators) {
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

func (r *reader) Schema() pipe.Schema { return r.table.Schema() }

func (r *reader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	standard := r.plainCommas() // after a row that needs rewriting, the rest of the batch is read line by line
	for !batch.Full() && (batch.Len() == 0 || !r.lines.WouldWait()) {
		if standard && r.lines.Ready() {
			standard = r.appendStandard(batch)
			if standard {
				continue
			}
		}
		text, err := r.lines.Next()
		if err != nil {
			return pipe.Mark{}, err
		}
		next := record{text, r.lines.Number}
		var fault *pipe.DataError
		if r.appendPlain(batch, text) {
			fault = r.table.End(batch, r.in.Place(next.line), true)
		} else if isComment(text) {
			mark, err := r.parseMark(next)
			if err != nil || mark.Kind != pipe.NoMark {
				return mark, err
			}
		} else if next, err = r.finishRecord(text, string(r.separator)); err != nil {
			return pipe.Mark{}, err
		} else {
			fault = r.add(batch, next)
		}
		if fault != nil {
			if err := r.in.Reject(next.text, fault); err != nil {
				return pipe.Mark{}, err
			}
		}
	}
	return pipe.Mark{}, nil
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
	if r.isBlank(next.text) {
		return nil
	}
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
