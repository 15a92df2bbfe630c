package csv

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// How the lines of marks start.
const (
	timeMark   = "#time "
	endMark    = "#end "
	failedMark = codec.FailedMark
)

// AppendMark writes the line of a mark, for a stream with the given clock.
func AppendMark(dst []byte, mark pipe.Mark, clock pipe.Clock) []byte {
	switch {
	case mark.Quiet:
		return dst
	case mark.Kind == pipe.EndMark:
		return appendLine(dst, endMark, mark.Input.Name)
	case mark.Kind == pipe.TimeMark && clock != pipe.NoClock:
		return append(clock.Exact().Append(append(dst, timeMark...), mark.Time), '\n')
	default:
		return dst
	}
}

// AppendFailure writes the line that makes the next command in a pipe fail too.
func AppendFailure(dst []byte, failure error) []byte {
	reason, _, _ := strings.Cut(failure.Error(), "\n")
	return appendLine(dst, failedMark, reason)
}

// appendLine escapes the bytes of a file name that is not UTF-8, which the next command would refuse.
func appendLine(dst []byte, prefix, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.Trim(strconv.Quote(text), `"`)
	}
	return append(append(dst, prefix+strings.NewReplacer("\n", " ", "\r", " ").Replace(text)...), '\n')
}

var spreadsheetErrors = []string{"#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!"}

// hashRows says which lines that start with # are rows, if they have as many cells as the header.
type hashRows uint8

const (
	noRows       hashRows = iota // the first column has times or measurements, so such a row has been commented out
	numberedRows                 // those with an id such as #1
	allRows                      // the table has no other rows
)

// isComment tells a comment or a mark from a row that starts with an id or with a spreadsheet's error.
func (r *reader) isComment(line []byte) bool {
	if len(line) == 0 || line[0] != '#' {
		return false
	}
	if end := bytes.IndexAny(line, separators); end >= 0 && slices.Contains(spreadsheetErrors, string(line[:end])) {
		return false
	}
	numbered := len(line) > 1 && isDigit(line[1])
	if r.separator == 0 { // the header is still being looked for
		return !numbered || r.hashes == noRows
	}
	return r.hashes == noRows || r.hashes == numberedRows && !numbered || !r.isHashRow(line)
}

// isHashRow tells a line with the cells of a row, of which the first is # and a word.
func (r *reader) isHashRow(line []byte) bool {
	if len(line) < 2 || line[0] != '#' || isPadding(line[1]) || line[1] == '#' || isMark(line) {
		return false
	}
	if bytes.IndexByte(line, '"') >= 0 && endsInQuotes(line, false, string(r.separator)) {
		return r.separator != spaces && isDigit(line[1]) && !bytes.Contains(r.split(line).Cell(0), []byte(" "))
	}
	row := r.split(line)
	first := string(row.Cell(0)[min(1, len(row.Cell(0))):])
	return (row.Len() == r.width || row.Len() > r.width && filled(cellsOf(row)[r.width:]) == 0) &&
		(r.width > 1 || !strings.Contains(first, " ")) && (strings.Trim(first, "0123456789") == "" || !normal.IsValue(first))
}

// hasHashRow tells whether the next line that is not empty looks like a row but for its #.
func (r *reader) hasHashRow() bool {
	start := r.lines.Keep()
	defer r.lines.Return(start)
	for r.lines.Ready() && r.lines.Kept(start) < mostBytesAhead {
		if line, _ := r.lines.Next(); !r.isBlank(line) && !bytes.HasPrefix(line, []byte("# ")) { // a ready line has no error
			return r.width > 1 && r.isHashRow(line) && r.asHeader(record{text: line}) == nil
		}
	}
	return false
}

func isMark(line []byte) bool {
	if after, ok := bytes.CutPrefix(line, []byte(timeMark)); ok {
		return normal.IsValue(string(after))
	}
	return bytes.HasPrefix(line, []byte(endMark)) || bytes.HasPrefix(line, []byte(failedMark))
}

// parseMark gives no mark for a comment.
func (r *reader) parseMark(line record) (pipe.Mark, error) {
	if name, ok := bytes.CutPrefix(line.text, []byte(endMark)); ok {
		return pipe.Mark{Kind: pipe.EndMark, Input: &pipe.Input{Name: string(name)}}, nil
	}
	if reason, ok := bytes.CutPrefix(line.text, []byte(failedMark)); ok {
		return pipe.Mark{}, codec.UpstreamFailure(string(reason))
	}
	if text, ok := bytes.CutPrefix(line.text, []byte(timeMark)); ok {
		if t, err := r.Schema().Clock.Exact().Parse(text); err == nil {
			return pipe.Mark{Kind: pipe.TimeMark, Time: t}, nil
		}
	}
	if !r.verbatim && !isMark(line.text) {
		r.notes.Add(line.text, line.line)
	}
	if !r.warned && r.width > 1 && !bytes.HasPrefix(line.text, []byte("# ")) &&
		bytes.Count(line.text, []byte{r.separator}) == r.width-1 {
		r.warned = true
		r.in.Warn(r.in.Place(line.line).String() +
			": rows that start with # are comments; if this one is data, put its first cell in quotes")
	}
	return pipe.Mark{}, nil
}
