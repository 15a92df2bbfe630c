package ccsds

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

type xmlReader struct {
	in      *limitedReader
	decoder *xml.Decoder
	file    string
	depth   int
}

// limitedReader fails after a number of bytes, since encoding/xml has no limit on a token's size.
type limitedReader struct {
	*bufio.Reader
	left int
}

var errTooLong = fmt.Errorf("an XML element is longer than %d bytes", longestItem)

func (r *limitedReader) ReadByte() (byte, error) {
	r.left--
	if r.left < 0 {
		return 0, errTooLong
	}
	return r.Reader.ReadByte()
}

var declaration = regexp.MustCompile(`^<\?xml\s[^>]*encoding\s*=\s*["']([^"']*)["']`)

// DeclaredEncoding gives the encoding of bytes that start with an XML declaration, or nothing for UTF-8 and for any
// other bytes. It follows appendix F of XML 1.0.
func DeclaredEncoding(raw *bufio.Reader) string {
	switch {
	case codec.StartsWith(raw, "<\x00?\x00"):
		return "utf-16le"
	case codec.StartsWith(raw, "\x00<\x00?"):
		return "utf-16be"
	case !codec.StartsWith(raw, "<?xml"):
		return ""
	}
	head, err := raw.Peek(1)
	for err == nil && head[len(head)-1] != '>' {
		head, err = raw.Peek(len(head) + 1)
	}
	found := declaration.FindSubmatch(head)
	if found == nil {
		return ""
	}
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says. ASCII is a part of UTF-8.
	if name := strings.ToLower(string(found[1])); !strings.HasPrefix(name, "utf") && !strings.HasSuffix(name, "ascii") {
		return name
	}
	return ""
}

func newXMLReader(in *bufio.Reader, file string) *xmlReader {
	r := &xmlReader{in: &limitedReader{Reader: in}, file: file}
	r.decoder = xml.NewDecoder(r.in)
	// The text is UTF-8 by now: see DeclaredEncoding.
	r.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return r
}

func (r *xmlReader) place() pipe.Place {
	line, _ := r.decoder.InputPos()
	return pipe.Place{File: r.file, Line: line}
}

func (r *xmlReader) token() (xml.Token, error) {
	token, err := r.decoder.Token()
	if err == nil || errors.Is(err, io.EOF) {
		return token, err
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = fmt.Errorf("bad XML: %s", syntax.Msg)
	}
	return nil, codec.Fault(r.place(), err)
}

// isEnvelope tells the elements that hold a message, or several, from the blocks inside one.
func isEnvelope(name string) bool {
	return name == "ndm" || len(name) == 3 && xmlStart.MatchString("<"+name+">")
}

func (r *xmlReader) Next() (Event, error) {
	for {
		r.in.left = longestItem
		token, err := r.token()
		e := Event{Place: r.place()}
		if err != nil {
			return e, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			e, err = r.start(token, e)
			if err != nil || e.Name != "NDM" {
				return e, err
			}
		case xml.EndElement:
			r.depth--
			e.Kind, e.Name = End, token.Name.Local
			if !isEnvelope(e.Name) {
				return e, nil
			}
		case xml.Comment:
			e.Kind, e.Value = Comment, string(bytes.TrimSpace(token))
			return e, nil
		case xml.CharData:
			if text := bytes.Trim(token, " \t\r\n"); len(text) > 0 {
				return e, e.Errorf("the text %.40q belongs to no keyword", text)
			}
		}
	}
}

func (r *xmlReader) start(element xml.StartElement, e Event) (Event, error) {
	e.Name = element.Name.Local
	if err := checkAttributes(element, e); err != nil {
		return e, err
	}
	if isKeyword(e.Name) {
		return r.field(element, e)
	}
	r.depth++
	if r.depth > deepest {
		return e, e.Errorf("XML elements are nested more than %d deep", deepest)
	}
	e.Kind = Begin
	if isEnvelope(e.Name) {
		e.Kind, e.Name, e.Value = Message, strings.ToUpper(e.Name), attribute(element, "version")
	}
	return e, nil
}

func (r *xmlReader) field(element xml.StartElement, e Event) (Event, error) {
	e.Kind, e.Unit = Field, attribute(element, "units")
	switch e.Name {
	case "COMMENT":
		e.Kind, e.Name = Comment, ""
	case "USER_DEFINED":
		e.Name += "_" + strings.ToUpper(attribute(element, "parameter"))
	}
	var text []byte
	for {
		token, err := r.token()
		if err != nil {
			return e, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			return e, e.Errorf("%s holds the element <%s> instead of a value", element.Name.Local, token.Name.Local)
		case xml.EndElement:
			e.Value = string(bytes.TrimSpace(text))
			return e, nil
		}
	}
}

// checkAttributes refuses a time system, frame or unit that is given anywhere but in the units of a number.
func checkAttributes(element xml.StartElement, e Event) error {
	for _, a := range element.Attr {
		if a.Name.Local == "units" && isKeyword(e.Name) && e.Name != "EPOCH" {
			continue
		}
		unread := Event{Name: strings.ToUpper(a.Name.Local), Value: a.Value, Place: e.Place}
		if err := unread.CheckUnread(); err != nil {
			return err
		}
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}
