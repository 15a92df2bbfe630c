// Package text is the one place where bytes become text.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

const (
	bufferBytes = 16 << 10
	advice      = "save the file as UTF-8 or, if it is the main input, name its encoding with --encoding"
)

var byteOrderMark, replacement = []byte("\ufeff"), []byte("\ufffd")

// Decoder gives the decoder for a name of the WHATWG Encoding Standard. No name means UTF-8.
func Decoder(name string) (transform.Transformer, error) {
	encoding, err := htmlindex.Get(name)
	if name == "" || encoding == unicode.UTF8 {
		return transform.Nop, nil // the library's UTF-8 decoder would hide bad bytes behind U+FFFD
	}
	if err != nil {
		return nil, pipe.Usagef("--encoding: %q is not known; try a name such as windows-1252, shift_jis or utf-16le", name)
	}
	return encoding.NewDecoder(), nil
}

// NewReader gives the text of r in UTF-8. A byte-order mark overrides the name of the encoding.
func NewReader(r io.Reader, encoding string) (*bufio.Reader, error) {
	decoder, err := Decoder(encoding)
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReader(r)
	text := &reader{from: raw, line: 1}
	switch {
	case codec.StartsWith(raw, "\xff\xfe\x00\x00"), codec.StartsWith(raw, "\x00\x00\xfe\xff"):
		decoder = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder() // BOMOverride does not know UTF-32
	case decoder != transform.Nop, codec.StartsWith(raw, "\xff\xfe"), codec.StartsWith(raw, "\xfe\xff"):
		decoder = unicode.BOMOverride(decoder)
	}
	if decoder != transform.Nop { // UTF-8 is only checked, since copying it would slow a large CSV by a tenth
		text.from, text.transcoded = transform.NewReader(raw, decoder), true
	}
	return bufio.NewReaderSize(text, bufferBytes), nil
}

// reader checks UTF-8 in its caller's buffer, which must have room for a character.
type reader struct {
	from       io.Reader
	transcoded bool   // the input is not UTF-8, so U+FFFD is the decoder's sign of bad bytes
	cut        []byte // the start of a character whose end is still to come
	line       int    // of the next byte
	lineEnd    byte   // CR or LF, or 0 until the first line has ended
	err        error
}

// Read gives the text up to the first line that holds a bad byte, and then an error.
func (r *reader) Read(p []byte) (int, error) {
	var text []byte
	for len(text) == 0 && r.err == nil {
		text = r.readCharacters(p)
		if bytes.Contains(text, byteOrderMark) { // not only at the start: files joined by cat keep their marks
			text = p[:copy(p, bytes.ReplaceAll(text, byteOrderMark, nil))]
		}
		r.convertLineEnds(text)
		if bad, cause := r.firstFault(text); cause != nil {
			text = text[:bytes.LastIndexByte(text[:bad], '\n')+1]
			r.err = &codec.EncodingError{Line: r.line + bytes.Count(text, []byte{'\n'}), Cause: cause}
		}
	}
	r.line += bytes.Count(text, []byte{'\n'})
	return len(text), r.err
}

// readCharacters reads the input once, and holds back a last character that is not yet whole.
func (r *reader) readCharacters(buffer []byte) []byte {
	held := copy(buffer, r.cut)
	n, err := r.from.Read(buffer[held:])
	text := buffer[:held+n]
	r.err, r.cut = err, r.cut[:0]
	for i := max(0, len(text)-utf8.UTFMax+1); i < len(text) && !errors.Is(err, io.EOF); i++ {
		if !utf8.FullRune(text[i:]) {
			text, r.cut = text[:i], append(r.cut, text[i:]...)
		}
	}
	return text
}

// firstFault gives the offset of the first bytes that are not in the input's encoding, and says what is wrong.
func (r *reader) firstFault(text []byte) (int, error) {
	if r.transcoded {
		if at := bytes.Index(text, replacement); at >= 0 {
			return at, errors.New("a byte is not in the encoding that --encoding or the byte-order mark names")
		}
	}
	if utf8.Valid(text) {
		return 0, nil
	}
	for at := 0; ; {
		if !utf8.FullRune(text[at:]) {
			return at, errors.New("the input is cut short within a character, or is not UTF-8; " + advice)
		}
		character, size := utf8.DecodeRune(text[at:])
		if character == utf8.RuneError && size == 1 {
			return at, fmt.Errorf("the byte 0x%02X is not UTF-8; %s", text[at], advice)
		}
		at += size
	}
}

// convertLineEnds turns CR into LF if the first line ends in CR alone. Elsewhere a lone CR may be part of a cell.
func (r *reader) convertLineEnds(text []byte) {
	if r.lineEnd == 0 {
		end := bytes.IndexAny(text, "\r\n")
		if end < 0 {
			return
		}
		r.lineEnd = '\n'
		after, quoted := bytes.TrimLeft(text[end:], "\r"), bytes.Count(text[:end], []byte{'"'})%2 == 1
		if len(after) > 0 && after[0] != '\n' && !quoted {
			r.lineEnd = '\r'
		}
	}
	if r.lineEnd == '\r' {
		for i, c := range text {
			if c == '\r' {
				text[i] = '\n'
			}
		}
	}
}
