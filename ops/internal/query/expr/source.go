// Package expr is the expression language of filter, project and CQL: a lexer and a parser that
// other grammars extend, a syntax tree, and a compiler from trees to closures over tuples.
package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"orbpipe/pipe"
)

// Source is a text to parse.
type Source struct {
	Name string // of its file, or empty
	Text string
}

// Pos is a place in a source. The zero value is nowhere.
type Pos struct {
	Source *Source
	Offset int // in bytes
}

// Error is a fault at a place in a source.
type Error struct {
	Pos   Pos
	Cause error
}

// Errorf makes an Error as fmt.Errorf makes an error.
func (p Pos) Errorf(format string, args ...any) error { return &Error{p, fmt.Errorf(format, args...)} }

// Usagef is Errorf for a fault in the text itself, and not in the data that it meets.
func (p Pos) Usagef(format string, args ...any) error {
	return &pipe.UsageError{Cause: p.Errorf(format, args...)}
}

// Line gives the number of the line, from 1.
func (p Pos) Line() int { return 1 + strings.Count(p.Source.Text[:p.Offset], "\n") }

// Unwrap gives the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Error gives the cause, then the line at fault with a caret under the place.
func (e *Error) Error() string {
	source := e.Pos.Source
	if source == nil {
		return e.Cause.Error()
	}
	before, after := source.Text[:e.Pos.Offset], source.Text[e.Pos.Offset:]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	const shown = 70 // characters on either side
	if runes := []rune(before); len(runes) > shown {
		before = "…" + string(runes[len(runes)-shown:])
	}
	if runes := []rune(after); len(runes) > shown {
		after = string(runes[:shown]) + "…"
	}
	place := ""
	if source.Name != "" {
		place = fmt.Sprintf("%s:%d: ", source.Name, e.Pos.Line())
	} else if strings.Contains(strings.TrimRight(source.Text, "\n"), "\n") {
		place = fmt.Sprintf("line %d: ", e.Pos.Line())
	}
	line := strings.Map(printable, before+strings.TrimRight(after, "\r"))
	return fmt.Sprintf("%s%v\n  %s\n  %s^", place, e.Cause, line, strings.Repeat(" ", utf8.RuneCountInString(before)))
}

func printable(r rune) rune { return max(r, ' ') }
