// Package document reads and writes the XML of a path network. It knows the grammar, and nothing of its meaning.
package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Element is one element of a document.
type Element struct {
	Name       string
	Attributes []Attribute
	Children   []*Element
	Text       string
	Line       int
}

// Attribute is a name and its value.
type Attribute struct{ Name, Value string }

// New gives an element with attributes, as pairs of name and value. Those without a value are left out.
func New(name string, pairs ...string) *Element {
	e := &Element{Name: name}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			e.Attributes = append(e.Attributes, Attribute{pair[0], pair[1]})
		}
	}
	return e
}

// Add appends children, and gives e.
func (e *Element) Add(children ...*Element) *Element {
	e.Children = append(e.Children, children...)
	return e
}

// Comments gives a COMMENTS element.
func Comments(text string) *Element { return &Element{Name: "COMMENTS", Text: text} }

// Get gives the value of an attribute, or nothing.
func (e *Element) Get(name string) string {
	for _, attribute := range e.Attributes {
		if attribute.Name == name {
			return attribute.Value
		}
	}
	return ""
}

// All gives the children that have one of some names.
func (e *Element) All(names ...string) []*Element {
	other := func(child *Element) bool { return !slices.Contains(names, child.Name) }
	return slices.DeleteFunc(slices.Clone(e.Children), other)
}

// Comment gives the text of the element's COMMENTS, on one line.
func (e *Element) Comment() string {
	var words []string
	for _, comments := range e.All("COMMENTS") {
		words = append(words, strings.Fields(comments.Text)...)
	}
	return strings.Join(words, " ")
}

// XML gives the document of which e is the root.
func (e *Element) XML() string {
	var out strings.Builder
	out.WriteString(`<?xml version="1.0" encoding="UTF-8"?>` + "\n")
	e.write(&out, "")
	return out.String()
}

// escape leaves ' and > as they are, unlike encoding/xml, so that conditions stay readable.
func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "]]>", "]]&gt;",
		"\n", "&#10;", "\r", "&#13;", "\t", "&#9;").Replace(text)
}

func (e *Element) write(out *strings.Builder, indent string) {
	out.WriteString(indent + "<" + e.Name)
	for _, attribute := range e.Attributes {
		out.WriteString(" " + attribute.Name + `="` + escape(attribute.Value) + `"`)
	}
	switch {
	case len(e.Children) > 0:
		out.WriteString(">\n")
		for _, child := range e.Children {
			child.write(out, indent+"  ")
		}
		out.WriteString(indent + "</" + e.Name + ">\n")
	case e.Text != "":
		out.WriteString(">" + escape(e.Text) + "</" + e.Name + ">\n")
	default:
		out.WriteString("/>\n")
	}
}

// Faults collects what is wrong with a document, so that all of it can be reported at once.
type Faults struct {
	File string
	list []fault
}

type fault struct {
	line int
	text string
}

// Addf records a fault at a line, once however often it is found.
func (f *Faults) Addf(line int, format string, args ...any) {
	found := fault{line, fmt.Sprintf(format, args...)}
	if len(f.list) < mostFaults && !slices.Contains(f.list, found) {
		f.list = append(f.list, found)
	}
}

const mostFaults = 50

// Err gives nil if there are no faults.
func (f *Faults) Err() error {
	if len(f.list) == 0 {
		return nil
	}
	return f
}

// Error gives a line for each fault, in the order of the document.
func (f *Faults) Error() string {
	var lines []string
	slices.SortStableFunc(f.list, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	for _, found := range f.list {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", f.File, found.line, found.text))
	}
	return strings.Join(lines, "\n")
}
