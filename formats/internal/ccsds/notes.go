package ccsds

import (
	"strconv"
	"strings"
	"unicode"
)

// notePrefix starts a note: a comment such as "orbpipe status = poor", for what has no keyword.
const notePrefix = "orbpipe "

// Note writes a comment that Event.Note reads back. KVN is ASCII, so there any other text is quoted and escaped.
func (w *Writer) Note(name, value string) {
	if w.syntax == KVN && !isASCII(value) {
		value = strconv.QuoteToASCII(value)
	}
	w.Comment(notePrefix + name + " = " + value)
}

// Note reads a comment that Writer.Note wrote. The name is empty for any other event.
func (e Event) Note() (name, value string) {
	text, ours := strings.CutPrefix(e.Value, notePrefix)
	name, value, assigned := strings.Cut(text, "=")
	if e.Kind != Comment || !ours || !assigned {
		return "", ""
	}
	value = strings.TrimSpace(value)
	if exact, err := strconv.Unquote(value); err == nil && isASCII(value) && !isASCII(exact) {
		value = exact
	}
	return strings.TrimSpace(name), value
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

var bracketsToParentheses = strings.NewReplacer("[", "(", "]", ")")

// standIn spells a name for KVN: in ASCII, and without brackets at its end, which other programs take for a unit.
func standIn(name string) string {
	if !isASCII(name) {
		quoted := strconv.QuoteToASCII(name)
		name = quoted[1 : len(quoted)-1]
	}
	if strings.HasSuffix(name, "]") {
		return bracketsToParentheses.Replace(name)
	}
	return name
}

// exactNames holds, by keyword, the names whose stand-ins are still to come.
type exactNames map[string]string

// restore takes each event in turn. A stand-in that has been edited since stays as it is.
func (names exactNames) restore(e *Event) {
	const most = 32 // more than any block has
	if keyword, name := e.Note(); isKeyword(keyword) && len(names) < most {
		names[keyword] = name
	} else if name, noted := names[e.Name]; noted && e.Kind == Field {
		delete(names, e.Name)
		if standIn(name) == e.Value {
			e.Value = name
		}
	}
}
