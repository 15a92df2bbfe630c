package inbox

import (
	"slices"
	"strconv"
	"strings"
)

// field is a part of a line of the state file, written as key=value. The value is an *int64 or a *string.
type field struct {
	key   string
	value any
}

// appendFields ends a line with the fields that are not zero.
func appendFields(text []byte, fields []field) []byte {
	for _, f := range fields {
		if number, ok := f.value.(*int64); ok && *number != 0 {
			text = strconv.AppendInt(append(text, " "+f.key+"="...), *number, 10)
		} else if word, ok := f.value.(*string); ok && *word != "" {
			text = strconv.AppendQuote(append(text, " "+f.key+"="...), *word)
		}
	}
	return append(text, '\n')
}

func parseFields(text string, fields []field) (ok bool) {
	for ok = true; ok && text != ""; {
		key, rest, _ := strings.Cut(text, "=")
		at := slices.IndexFunc(fields, func(f field) bool { return f.key == key })
		if at < 0 {
			return false
		}
		text, ok = parseValue(rest, fields[at].value)
	}
	return ok
}

// parseValue reads a number or a quoted string, and gives what follows it.
func parseValue(text string, value any) (rest string, ok bool) {
	var err error
	switch value := value.(type) {
	case *int64:
		text, rest, _ = strings.Cut(text, " ")
		*value, err = strconv.ParseInt(text, 10, 64)
	case *string:
		quoted, _ := strconv.QuotedPrefix(text) // without one, Unquote fails
		*value, err = strconv.Unquote(quoted)
		rest = strings.TrimPrefix(text[len(quoted):], " ")
	}
	return rest, err == nil
}
