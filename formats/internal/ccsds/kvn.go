package ccsds

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

type kvnReader struct {
	lines *bufio.Scanner
	place pipe.Place
	open  string // the delimiter of the block that is open, such as META

	endsLines bool // see codec.Origin
	unended   bool // the line just read has no end
}

func newKVNReader(in io.Reader, origin codec.Origin) *kvnReader {
	r := &kvnReader{lines: bufio.NewScanner(in), place: pipe.Place{File: origin.Name}, endsLines: origin.EndsLines}
	r.lines.Buffer(nil, longestItem)
	r.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size, line, err := bufio.ScanLines(data, atEOF)
		r.unended = size > 0 && data[size-1] != '\n'
		return size, line, err
	})
	return r
}

func (r *kvnReader) Next() (Event, error) {
	for r.lines.Scan() {
		r.place.Line++
		switch line := strings.TrimSpace(r.lines.Text()); {
		case line == "":
		case strings.HasPrefix(line, codec.FailedMark):
			return Event{Place: r.place}, codec.UpstreamFailure(line[len(codec.FailedMark):])
		case r.unended && (r.endsLines || r.lines.Err() != nil):
			return Event{Place: r.place}, codec.Fault(r.place, cmp.Or(r.lines.Err(), codec.ErrCutLine))
		default:
			return r.parse(line)
		}
	}
	end := Event{Place: r.place}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		end.Place.Line++
		return end, end.Errorf("the line is longer than %d bytes", longestItem)
	case err != nil:
		return end, codec.Fault(r.place, err)
	case r.open != "":
		return end, end.Errorf("the file ends before %s_STOP", r.open)
	}
	return end, io.EOF
}

func (r *kvnReader) parse(line string) (Event, error) {
	text, ok := strings.CutPrefix(line, "COMMENT")
	if ok && (text == "" || text[0] == '=' || strings.TrimSpace(text) != text) {
		return Event{Kind: Comment, Value: strings.TrimSpace(text), Place: r.place}, nil
	}
	name, value, assigned := strings.Cut(line, "=")
	if !assigned {
		return r.parseBare(line)
	}
	e := Event{Kind: Field, Name: strings.ToUpper(strings.TrimSpace(name)), Value: strings.TrimSpace(value), Place: r.place}
	if !isKeyword(e.Name) {
		return e, e.Errorf("%.40q is not a keyword", strings.TrimSpace(name))
	}
	if len(e.Name) == len("CCSDS_OMM_VERS") && strings.HasPrefix(e.Name, "CCSDS_") && strings.HasSuffix(e.Name, "_VERS") {
		if r.open != "" {
			return e, e.Errorf("a new message starts before %s_STOP", r.open)
		}
		e.Kind, e.Name = Message, e.Name[6:9]
	}
	e.splitUnit()
	return e, nil
}

// splitUnit takes a unit in brackets off a number. A name such as "GOES 9 [P]" keeps its brackets.
func (e *Event) splitUnit() {
	if !strings.HasSuffix(e.Value, "]") || strings.HasSuffix(e.Name, "_NAME") || strings.HasSuffix(e.Name, "_ID") ||
		strings.HasPrefix(e.Name, "PARTICIPANT_") {
		return
	}
	number, unit, found := strings.Cut(e.Value[:len(e.Value)-1], "[")
	number = strings.TrimSpace(number)
	if _, numeric := pipe.ParseNumber([]byte(number)); found && numeric {
		e.Value, e.Unit = number, strings.TrimSpace(unit)
	}
}

// parseBare reads a line that is either a block's delimiter or data.
func (r *kvnReader) parseBare(line string) (Event, error) {
	e := Event{Kind: Data, Value: line, Place: r.place}
	delimiter, edge, _ := strings.Cut(line, "_")
	if !isKeyword(delimiter) || edge != "START" && edge != "STOP" {
		return e, nil
	}
	e.Name, e.Value = strings.ToLower(delimiter), ""
	if delimiter == "META" {
		e.Name = "metadata"
	}
	switch {
	case edge == "START" && r.open == "":
		e.Kind, r.open = Begin, delimiter
	case edge == "STOP" && r.open == delimiter:
		e.Kind, r.open = End, ""
	case r.open == "":
		return e, e.Errorf("%s has no %s_START", line, delimiter)
	default:
		return e, e.Errorf("%s comes before %s_STOP", line, r.open)
	}
	return e, nil
}

// isKeyword tells a keyword, which has no small letter, from the name of a block.
func isKeyword(name string) bool {
	for i := range len(name) {
		if c := name[i]; (c < 'A' || c > 'Z') && (i == 0 || c != '_' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != ""
}
