package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"orbpipe/formats/internal/codec"
)

// splitter cuts JSON into its objects, whether they stand one to a line, run over many, or are the elements of an array.
type splitter struct {
	in      *codec.Input
	bytes   *bufio.Reader
	line    int
	inArray bool
	byLine  bool // the input is JSON Lines, so a damaged object ends with its line
	begun   bool
	text    []byte
}

const failedStart = `{"` + codec.FailedKey + `":`

var errCutShort = errors.New("the JSON is cut short")

func newSplitter(in *codec.Input, from *bufio.Reader) *splitter {
	return &splitter{in: in, bytes: from, line: 1}
}

// wouldWait tells whether next might have to wait for live input.
func (f *splitter) wouldWait() bool {
	if !f.in.Live {
		return false
	}
	buffered, _ := f.bytes.Peek(f.bytes.Buffered()) // cannot fail: the bytes are there
	_, complete := new(nesting).scan(bytes.TrimLeft(buffered, " \t\r\n,[]"), f.byLine)
	return !complete
}

// skipBetween passes over what stands between objects.
func (f *splitter) skipBetween() error {
	for {
		c, err := f.bytes.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && f.inArray:
			return f.in.Fault(f.line, errCutShort)
		case errors.Is(err, io.EOF):
			return io.EOF
		case err != nil:
			return f.in.Fault(f.line, err)
		case c == '\n':
			f.line++
		case c == '[' && !f.inArray && !f.byLine, c == ']' && f.inArray:
			f.inArray = c == '['
		case c > ' ' && c != ',':
			return f.bytes.UnreadByte()
		}
	}
}

// next gives an object's text, valid until the next call, and the line on which it starts.
func (f *splitter) next() (text []byte, line int, err error) {
	if err := f.skipBetween(); err != nil {
		return nil, 0, err
	}
	var state nesting
	f.text, line = f.text[:0], f.line
	for complete := false; !complete; {
		if _, err := f.bytes.Peek(1); errors.Is(err, io.EOF) && f.byLine {
			break
		} else if errors.Is(err, io.EOF) {
			return nil, line, f.in.Fault(line, errCutShort)
		} else if err != nil {
			return nil, line, f.in.Fault(line, err)
		}
		buffered, _ := f.bytes.Peek(f.bytes.Buffered())
		var n int
		n, complete = state.scan(buffered, f.byLine)
		f.text = append(f.text, buffered[:n]...)
		if len(f.text) > codec.MaxLineBytes {
			return nil, line, f.in.Fault(line, errors.New("the object is longer than the limit of 16 MiB"))
		}
		_, _ = f.bytes.Discard(n)
	}
	if bytes.HasPrefix(f.text, []byte(failedStart)) {
		var failure map[string]string
		_ = json.Unmarshal(f.text, &failure) // a damaged reason is left out
		return nil, line, codec.UpstreamFailure(failure[codec.FailedKey])
	}
	f.line += bytes.Count(f.text, []byte{'\n'})
	if !f.begun {
		f.begun, f.byLine = true, !f.inArray && f.line == line
	}
	return f.text, line, nil
}

// nesting keeps track of open brackets and strings across pieces of text.
type nesting struct {
	depth             int
	inString, escaped bool
}

// scan gives the length of text up to the bracket that closes the first, and whether that is there.
func (s *nesting) scan(text []byte, stopAtLineEnd bool) (int, bool) {
	for i, c := range text {
		switch {
		case c == '\n' && stopAtLineEnd:
			return i, true
		case s.inString:
			s.inString, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
		case c == '"':
			s.inString = true
		case c == '{' || c == '[':
			s.depth++
		case c == '}' || c == ']':
			s.depth--
			if s.depth <= 0 {
				return i + 1, true
			}
		}
	}
	return len(text), false
}
