package document

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// These bound the memory that one document can take.
const (
	mostBytes = 4 << 20
	deepest   = 16
)

// Read parses a document in UTF-8, and checks it against the grammar.
func Read(r io.Reader, file string) (*Element, error) {
	text, err := io.ReadAll(io.LimitReader(r, mostBytes+1))
	if err == nil && len(text) > mostBytes {
		err = fmt.Errorf("a network is at most %d MiB long", mostBytes>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The caller has decoded the text, so its declared encoding is not applied a second time.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	faults, top := &Faults{File: file}, new(Element)
	top.parse(decoder, 0, faults)
	switch {
	case faults.Err() != nil:
	case len(top.Children) != 1 || top.Children[0].Name != "NETWORK" || strings.TrimSpace(top.Text) != "":
		faults.Addf(1, "this is no network: the document must be one element, NETWORK")
	default:
		validate(top.Children[0], faults)
		return top.Children[0], faults.Err()
	}
	return nil, faults
}

// parse reads the element's children and text, up to its end or to the first fault.
func (e *Element) parse(decoder *xml.Decoder, depth int, faults *Faults) {
	var text []byte
	for ended := false; !ended && faults.Err() == nil; {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			faults.Addf(syntax.Line, "bad XML: %s", syntax.Msg)
		} else if err != nil && !errors.Is(err, io.EOF) {
			faults.Addf(line, "bad XML: %v", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth == deepest {
				faults.Addf(line, "elements are nested more than %d deep", deepest)
			}
			child := start(token, line)
			e.Add(child)
			child.parse(decoder, depth+1, faults)
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement, nil:
			ended = true
		}
	}
	e.Text = string(text)
}

func start(token xml.StartElement, line int) *Element {
	e := &Element{Name: token.Name.Local, Line: line}
	for _, attribute := range token.Attr {
		// Namespaces, and the attributes in them such as xsi:noNamespaceSchemaLocation, are for editors.
		if attribute.Name.Space == "" && attribute.Name.Local != "xmlns" {
			e.Attributes = append(e.Attributes, Attribute{attribute.Name.Local, attribute.Value})
		}
	}
	return e
}
