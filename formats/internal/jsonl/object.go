package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// member is a key and its value as a cell: a string's text, a number's own digits, or nested JSON.
type member struct{ key, cell []byte }

func trimSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

func unexpected(text []byte, wanted string) error {
	if len(text) == 0 {
		return fmt.Errorf("the JSON ends where %s should be", wanted)
	}
	return fmt.Errorf("the JSON has %.20q where %s should be", text, wanted)
}

// appendMembers splits an object. Unlike encoding/json it keeps the order of keys, and takes the NaN that Python writes.
func appendMembers(members []member, text []byte) ([]member, error) {
	rest, ok := bytes.CutPrefix(text, []byte("{"))
	if !ok {
		return members, unexpected(text, "an object")
	}
	if string(trimSpace(rest)) == "}" {
		return members, nil
	}
	for {
		var m member
		var err error
		if m.key, rest, err = cutString(trimSpace(rest)); err != nil {
			return members, err
		}
		if rest, ok = bytes.CutPrefix(trimSpace(rest), []byte(":")); !ok {
			return members, unexpected(rest, "a colon")
		}
		if m.cell, rest, err = cutValue(trimSpace(rest)); err != nil {
			return members, err
		}
		members = append(members, m)
		rest, ok = bytes.CutPrefix(trimSpace(rest), []byte(","))
		if !ok && string(rest) == "}" {
			return members, nil
		} else if !ok {
			return members, unexpected(rest, "a comma or }")
		}
	}
}

func cutString(text []byte) (value, rest []byte, err error) {
	if len(text) == 0 || text[0] != '"' {
		return nil, nil, unexpected(text, "a key in quotes")
	}
	escaped := false
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			escaped = true
			i++
		case text[i] == '"' && !escaped:
			return text[1:i], text[i+1:], nil
		case text[i] == '"':
			var s string
			err := json.Unmarshal(text[:i+1], &s)
			return []byte(s), text[i+1:], err
		}
	}
	return nil, nil, errors.New("a string is opened and never closed")
}

func cutValue(text []byte) (cell, rest []byte, err error) {
	if len(text) > 0 && text[0] == '"' {
		return cutString(text)
	}
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		end, _ := new(nesting).scan(text, false)
		var compact bytes.Buffer
		err := json.Compact(&compact, text[:end])
		return compact.Bytes(), text[end:], err
	}
	end := 0
	for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != '}' {
		end++
	}
	switch cell, rest = text[:end], text[end:]; string(cell) {
	case "null", "NaN":
		return nil, rest, nil
	case "true", "false", "Infinity", "-Infinity":
		return cell, rest, nil
	}
	if !isNumber(cell) {
		return nil, nil, unexpected(text, "a value")
	}
	return cell, rest, nil
}

// isNumber follows the grammar of RFC 8259, by which 00010 is no number.
func isNumber(text []byte) bool {
	at := 0
	skip := func(a, b byte) bool {
		found := at < len(text) && (text[at] == a || text[at] == b)
		if found {
			at++
		}
		return found
	}
	digits := func() bool {
		start := at
		for at < len(text) && text[at]-'0' <= 9 {
			at++
		}
		return at > start
	}
	skip('-', '-')
	if !skip('0', '0') && !digits() || skip('.', '.') && !digits() {
		return false
	}
	if skip('e', 'E') {
		skip('+', '-')
		return digits() && at == len(text)
	}
	return at == len(text)
}
