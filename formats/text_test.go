package formats_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"orbpipe/formats"
)

func TestEncodings(t *testing.T) {
	const plesetsk = "\xcf\xeb\xe5\xf1\xe5\xf6\xea"
	many := strings.Repeat("a,1\n", 50_000)
	unmarked := encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))
	checkReadings(t, []reading{
		{"Cyrillic", "site\n" + plesetsk + "\n", "--encoding windows-1251", "site\nПлесецк\n"},
		{"Cyrillic, unnamed", "site\n" + plesetsk + "\n", "", "2: the byte 0xCF is not UTF-8"},
		{"named as UTF-8", "site\n" + plesetsk + "\n", "--encoding utf8", "2: the byte 0xCF is not UTF-8"},
		{"after a mark", "\ufeffsite\n" + plesetsk + "\n", "", "--encoding"},
		{"far down", "site,n\n" + many + "\xe9,2\n", "", "50002: the byte 0xE9"},
		{"cut character", "site\n\xd0", "", "2: the input is cut short"},
		{"JSON", "[" + strings.Repeat("{\"a\":1},\n", 5000) + "{\"a\":\"\xe9\"}]", "", "5001: the byte 0xE9"},
		{"Latin-1", encoded(charmap.ISO8859_1), "--encoding latin1", clean},
		{"the mark wins", "\ufeff" + clean, "--encoding windows-1251", clean},
		{"UTF-16 without a mark", unmarked, "--encoding utf-16le", clean},
		{"UTF-16, unnamed", "a\x00,\x00b\x00\n\x00", "", "--encoding utf-16le"},
		{"half a surrogate pair", "\xff\xfea\x00\n\x00\x00\xd8\n\x00", "", "2: a byte is not in the encoding"},
		{"not in the code page", "site\n\x98\n", "--encoding windows-1251", "2: a byte is not in the encoding"},
		{"U+FFFD itself", "site\n\ufffd\n", "", "site\n\ufffd\n"},
		{"unknown name", clean, "--encoding klingon", `"klingon" is not known`},
	})
}

func FuzzText(f *testing.F) {
	f.Add("\ufeffa\n\ufeffÉ\n", "")
	f.Add("\xff\xfea\x00\n\x00", "")
	f.Add("\x93\xfa\x96\x7b\n", "shift_jis")
	f.Fuzz(func(t *testing.T, input, encoding string) {
		input = strings.ReplaceAll(input, "\r", "") // a lone CR is judged by what has arrived with it
		read := func(r io.Reader) ([]byte, error) {
			text, err := formats.Text(r, encoding)
			if err != nil {
				return nil, err
			}
			return io.ReadAll(text)
		}
		whole, err := read(strings.NewReader(input))
		pieces, piecesErr := read(iotest.OneByteReader(strings.NewReader(input)))
		if !utf8.Valid(whole) || (err == nil) != (piecesErr == nil) || err == nil && string(whole) != string(pieces) {
			t.Errorf("at once %q, %v; byte by byte %q, %v", whole, err, pieces, piecesErr)
		}
	})
}
