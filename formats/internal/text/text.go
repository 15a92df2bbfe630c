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

const advice = "save the file as UTF-8 or, if it is the main input, name its encoding with --encoding"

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
func NewReader(r io.Reader, encoding string) (io.Reader, error) {
	decoder, err := Decoder(encoding)
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReader(r)
	transcoded := decoder != transform.Nop || codec.StartsWith(raw, "\xff\xfe") || codec.StartsWith(raw, "\xfe\xff")
	decoder = unicode.BOMOverride(decoder)
	if codec.StartsWith(raw, "\xff\xfe\x00\x00") || codec.StartsWith(raw, "\x00\x00\xfe\xff") {
		// BOMOverride does not know the marks of UTF-32.
		decoder, transcoded = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder(), true
	}
	text := &reader{raw: raw, transcoded: transcoded, line: 1}
	text.decoder = transform.NewWriter(&text.decoded, decoder)
	return text, nil
}

// reader decodes all that one read of its input brings. A transform.Reader would hand that on in pieces of
// 4 KiB, and each piece would look like a pause in live input.
type reader struct {
	raw        io.Reader
	decoder    *transform.Writer
	transcoded bool // the input is not UTF-8, so U+FFFD is the decoder's sign of bad bytes

	decoded bytes.Buffer // not yet checked
	ready   []byte       // checked, and not yet given
	line    int          // of the first byte in decoded
	lineEnd byte         // CR or LF, or 0 until the first line has ended
	err     error
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.ready) == 0 && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.decode(p)
		r.check()
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

// decode reads the input once, through a scratch buffer.
func (r *reader) decode(scratch []byte) error {
	n, readErr := r.raw.Read(scratch)
	_, err := r.decoder.Write(scratch[:n])
	if err == nil && errors.Is(readErr, io.EOF) {
		err = r.decoder.Close()
	}
	if err != nil {
		return err
	}
	return readErr
}

// check makes the decoded text ready, up to the first line that holds a bad byte.
func (r *reader) check() {
	whole := r.decoded.Len()
	for i := max(0, whole-utf8.UTFMax+1); i < whole && !errors.Is(r.err, io.EOF); i++ {
		if !utf8.FullRune(r.decoded.Bytes()[i:]) {
			whole = i // the rest of this character is still to come
		}
	}
	text := r.decoded.Next(whole)
	if bytes.Contains(text, byteOrderMark) { // files joined by cat keep their marks
		text = bytes.ReplaceAll(text, byteOrderMark, nil)
	}
	r.convertLineEnds(text)
	bad, cause := r.firstFault(text)
	if cause != nil {
		text = text[:bytes.LastIndexByte(text[:bad], '\n')+1]
	}
	r.ready = text
	r.line += bytes.Count(text, []byte{'\n'})
	if cause != nil {
		r.err = &codec.EncodingError{Line: r.line, Cause: cause}
	}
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
