package jsonl

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

type writer struct {
	w       io.Writer
	records *codec.Records
	keys    [][]byte // each with what comes before and after it
	labels  []bool
	array   bool
	begun   bool
	buffer  []byte
}

func writerOf(array bool) codec.NewWriter {
	return func(w io.Writer, schema pipe.Schema, _ codec.WriteOptions) (codec.Writer, error) {
		out := &writer{w: w, records: codec.NewRecords(schema), array: array}
		for i, name := range out.records.Names() {
			key := append(appendString([]byte{','}, []byte(name)), ':')
			if i == 0 {
				key = key[1:]
			}
			out.keys, out.labels = append(out.keys, key), append(out.labels, normal.IsLabel(name) || pipe.IsIdentifier(name))
		}
		return out, nil
	}
}

func (w *writer) Write(batch *pipe.Batch) error {
	records, text := w.records.Of(batch), w.buffer[:0]
	for i := range records.Len() {
		if w.array && w.begun {
			text = append(text, ",\n"...)
		} else if w.array {
			text = append(text, "[\n"...)
		}
		text, w.begun = append(text, '{'), true
		row := records.Row(i)
		for column, key := range w.keys {
			text = appendValue(append(text, key...), row.Cell(column), w.labels[column])
		}
		text = append(text, '}')
		if !w.array {
			text = append(text, '\n')
		}
	}
	w.buffer = text
	_, err := w.w.Write(text)
	return err
}

func (*writer) Flush() error { return nil }

func (w *writer) Close() (err error) {
	if w.array && w.begun {
		_, err = io.WriteString(w.w, "\n]\n")
	} else if w.array {
		_, err = io.WriteString(w.w, "[]\n")
	}
	return err
}

// AppendFailure writes the object that makes the next command in a pipe fail too.
func AppendFailure(dst []byte, failure error) []byte {
	reason, _, _ := strings.Cut(failure.Error(), "\n")
	return append(appendString(append(dst, failedStart...), []byte(reason)), "}\n"...)
}

// appendValue keeps a number's digits. A label such as 25E10, or a whole number that a float64 would round, is a string.
func appendValue(dst, cell []byte, label bool) []byte {
	const exactDigits = 15
	switch text := string(cell); {
	case text == "":
		return append(dst, "null"...)
	case text == "true", text == "false":
		return append(dst, cell...)
	case isNumber(cell) && (!label || len(cell) <= exactDigits && !strings.ContainsAny(text, ".eE")):
		return append(dst, cell...)
	default:
		return appendString(dst, cell)
	}
}

func appendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range string(text) {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', byte(c))
		case c == '\n':
			dst = append(dst, `\n`...)
		case c < ' ' || c == '\u2028' || c == '\u2029':
			dst = fmt.Appendf(dst, `\u%04x`, c)
		default:
			dst = utf8.AppendRune(dst, c)
		}
	}
	return append(dst, '"')
}
