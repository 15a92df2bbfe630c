package tle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

// Format is the two-line element set.
var Format = codec.Format{
	Name:       "tle",
	Extensions: []string{".tle", ".3le", ".2le"},
	Detect:     detect,
	NewReader:  newReader,
	NewWriter:  newWriter,
}

// elementLine matches the start of a line 1 or 2, even one that is damaged, and no line of a table.
var elementLine = regexp.MustCompile(`(?m)^[ \t]*(?:` +
	`1[ \x{A0}]+[0-9A-Z]?\d{1,4}[A-Z ][ \x{A0}].{0,14}\d\.\d{8}(?:[ \x{A0}]+[-+]?0?\.\d{8}|\r?$)|` +
	`2[ \x{A0}]+[0-9A-Z]?\d{1,4}[ \x{A0}]+\d+\.\d{4}[ \x{A0}]+\d+\.\d{4}[ \x{A0}]+\d{7}[ \x{A0}])`)

// detect skips lines with commas, since most inputs are CSV and the regular expression is slow.
func detect(head []byte) bool {
	for line := range bytes.Lines(head) {
		if bytes.IndexByte(line, ',') < 0 && elementLine.Match(line) {
			return true
		}
	}
	return false
}

// lineNumber gives 1 or 2 for what is meant as an element line, and 0 for a name.
func lineNumber(line string) int {
	const longestName = 24
	if len(line) > longestName && line[1] == ' ' && (line[0] == '1' || line[0] == '2') {
		return int(line[0] - '0')
	}
	return 0
}

type line struct {
	text   string
	number int
}

type reader struct {
	*codec.Rows
	in    *codec.Input
	lines *codec.Lines
	begun bool // an element line has been seen, so a stray line is a fault and not a title

	name, first line // the part of a set that has been read
}

func newReader(in *codec.Input) (codec.Reader, error) {
	rows, err := codec.FixedRows(in, "a TLE", elementset.Columns())
	return &reader{Rows: rows, in: in, lines: codec.NewLines(in)}, err
}

// cleaner removes the no-break spaces of web pages, and the end-of-file mark of DOS.
var cleaner = strings.NewReplacer("\u00A0", " ", "\x1a", "")

func (r *reader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for !batch.Full() && (batch.Len() == 0 || !r.lines.WouldWait()) {
		raw, err := r.lines.Next()
		if errors.Is(err, io.EOF) {
			if err := r.rejectUnfinished(); err != nil {
				return pipe.Mark{}, err
			}
		}
		if err != nil {
			return pipe.Mark{}, err
		}
		if reason, ok := bytes.CutPrefix(raw, []byte(codec.FailedMark)); ok {
			return pipe.Mark{}, codec.UpstreamFailure(string(reason))
		}
		if text := strings.TrimSpace(cleaner.Replace(string(raw))); text != "" && text[0] != '#' {
			if err := r.take(line{text, r.lines.Number}, batch); err != nil {
				return pipe.Mark{}, err
			}
		}
	}
	return pipe.Mark{}, nil
}

func (r *reader) take(next line, batch *pipe.Batch) error {
	which := lineNumber(next.text)
	if which == 2 {
		r.begun = true
		return r.finish(next, batch)
	}
	if r.first.text != "" || which == 0 && r.begun {
		if err := r.rejectUnfinished(); err != nil {
			return err
		}
	}
	if which == 1 {
		r.first, r.begun = next, true
	} else {
		r.name = next
	}
	return nil
}

func (r *reader) finish(second line, batch *pipe.Batch) error {
	if r.first.text == "" {
		return r.reject(second.number, errors.New("this line 2 has no line 1 before it"), second.text)
	}
	var record elementset.Record
	for which, l := range [...]line{r.first, second} {
		if err := parseLine(&record, which, l.text, !r.in.Options.NoChecksum); err != nil {
			return r.reject(l.number, err, second.text)
		}
	}
	record[elementset.Name] = strings.TrimSpace(strings.TrimPrefix(r.name.text, "0 "))
	record.AppendTo(batch)
	place := r.in.Place(r.first.number)
	r.name, r.first = line{}, line{}
	if fault := r.End(batch, place); fault != nil {
		return fault
	}
	return nil
}

func (r *reader) rejectUnfinished() error {
	switch {
	case r.first.text != "":
		return r.reject(r.first.number, errors.New("this line 1 has no line 2 after it"), "")
	case r.name.text != "":
		return r.reject(r.name.number, fmt.Errorf("%.40q has no element lines after it", r.name.text), "")
	}
	return nil
}

// reject sets aside the lines that are held, and one more.
func (r *reader) reject(number int, cause error, last string) error {
	record := strings.TrimSpace(r.name.text + "\n" + strings.TrimSpace(r.first.text+"\n"+last))
	r.name, r.first = line{}, line{}
	return r.in.Reject([]byte(record), r.in.Fault(number, cause))
}
