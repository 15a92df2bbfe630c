// Package text is the one place where bytes become text.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

const (
	bufferBytes   = 16 << 10
	notInEncoding = "a byte is not in the encoding that --encoding or the byte-order mark names"
	advice        = "save the file as UTF-8 or, if it is the main input, name its encoding with --encoding"
)

var byteOrderMark, replacement = []byte("\ufeff"), []byte("\ufffd")

// Decoder gives the decoder for a name of the WHATWG Encoding Standard. No name means UTF-8.
func Decoder(name string) (transform.Transformer, error) {
	named, err := htmlindex.Get(name)
	if name == "" || named == unicode.UTF8 {
		return transform.Nop, nil // the library's UTF-8 decoder would hide bad bytes behind U+FFFD
	}
	if err != nil {
		return nil, pipe.Usagef("--encoding: %q is not known; try a name such as windows-1252, shift_jis or utf-16le", name)
	}
	return named.NewDecoder(), nil
}

// NewReader gives the text of r in UTF-8. A byte-order mark overrides the name of the encoding.
func NewReader(r io.Reader, name string) (*bufio.Reader, error) {
	decoder, err := Decoder(name)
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
		held := copy(p, r.cut)
		n, err := r.from.Read(p[held:])
		good, cause := r.check(p[:held+n], errors.Is(err, io.EOF))
		text, r.cut, r.err = p[:good], append(r.cut[:0], p[good:held+n]...), err
		if bytes.Contains(text, byteOrderMark) { // not only at the start: files joined by cat keep their marks
			text = p[:copy(p, bytes.ReplaceAll(text, byteOrderMark, nil))]
		}
		r.convertLineEnds(text, good < held+n)
		r.line += bytes.Count(text, []byte{'\n'})
		if cause != nil {
			text, r.err = text[:bytes.LastIndexByte(text, '\n')+1], &codec.EncodingError{Line: r.line, Cause: cause}
		}
	}
	return len(text), r.err
}

// check gives the length of the whole, valid characters that text starts with, and what is wrong with the next bytes.
func (r *reader) check(text []byte, atEOF bool) (good int, cause error) {
	if r.transcoded && bytes.Contains(text, replacement) {
		return bytes.Index(text, replacement), errors.New(notInEncoding)
	}
	if utf8.Valid(text) { // much faster than the validator
		return len(text), nil
	}
	_, good, _ = encoding.UTF8Validator.Transform(text, text, atEOF)
	if utf8.FullRune(text[good:]) {
		return good, fmt.Errorf("the byte 0x%02X is not UTF-8; %s", text[good], advice)
	}
	if atEOF {
		return good, errors.New("the input is cut short within a character, or is not UTF-8; " + advice)
	}
	return good, nil
}

// convertLineEnds turns CR into LF if the first line ends in CR alone. Elsewhere a lone CR may be part of a cell.
// More says that bytes other than a line end follow the text.
func (r *reader) convertLineEnds(text []byte, more bool) {
	if end := bytes.IndexAny(text, "\r\n"); r.lineEnd == 0 && end >= 0 {
		r.lineEnd = '\n'
		after, quoted := bytes.TrimLeft(text[end:], "\r"), bytes.Count(text[:end], []byte{'"'})%2 == 1
		if (more || len(after) > 0) && !bytes.HasPrefix(after, []byte{'\n'}) && !quoted {
			r.lineEnd = '\r'
		}
	}
	if r.lineEnd == '\r' {
		copy(text, bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'}))
	}
}
