package document

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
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
	faults := &Faults{File: file}
	top := parse(text, faults)
	switch {
	case faults.Err() != nil:
	case len(top.Children) != 1 || top.Children[0].Name != "NETWORK" || len(bytes.TrimSpace([]byte(top.Text))) > 0:
		faults.Addf(1, "this is no network: the document must be one element, NETWORK")
	default:
		validate(top.Children[0], faults)
		return top.Children[0], faults.Err()
	}
	return nil, faults
}

// parse gives a nameless element that holds the whole document.
func parse(text []byte, faults *Faults) *Element {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The caller has decoded the text, so its declared encoding is not applied a second time.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	open, texts := []*Element{{}}, [][]byte{nil}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			if last == deepest {
				faults.Addf(line, "elements are nested more than %d deep", deepest)
				return open[0]
			}
			e := start(token, line)
			open[last].Add(e)
			open, texts = append(open, e), append(texts, nil)
		case xml.CharData:
			texts[last] = append(texts[last], token...)
		case xml.EndElement:
			open[last].Text = string(texts[last])
			open, texts = open[:last], texts[:last]
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			faults.Addf(syntax.Line, "bad XML: %s", syntax.Msg)
		} else if err != nil && !errors.Is(err, io.EOF) {
			faults.Addf(line, "bad XML: %v", err)
		}
		if err != nil {
			open[0].Text = string(texts[0])
			return open[0]
		}
	}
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
