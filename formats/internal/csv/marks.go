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

// isComment tells a comment or a mark from a row that starts with a spreadsheet's error.
func isComment(line []byte) bool {
	if len(line) == 0 || line[0] != '#' {
		return false
	}
	end := bytes.IndexAny(line, separators)
	return end < 0 || !slices.Contains(spreadsheetErrors, string(line[:end]))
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
	text := string(line.text)
	if !r.warned && r.width > 1 && !strings.HasPrefix(text, "# ") && strings.Count(text, string(r.separator)) == r.width-1 {
		r.warned = true
		r.in.Warn(r.in.Place(line.line).String() +
			": rows that start with # are comments; if this one is data, put its first cell in quotes")
	}
	return pipe.Mark{}, nil
}
