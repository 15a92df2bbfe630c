// Package jsonl reads and writes JSON Lines, and JSON arrays of objects.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

var (
	// Lines is an object a line. Its reader also takes Array.
	Lines = codec.Format{
		Name:        "jsonl",
		Extensions:  []string{".jsonl", ".ndjson"},
		Detect:      start.Match,
		NewReader:   newReader,
		NewWriter:   writerOf(false),
		NewAppender: writerOf(false),
	}
	// Array is one array of objects.
	Array = codec.Format{Name: "json", Extensions: []string{".json"}, NewWriter: writerOf(true)}
)

var start = regexp.MustCompile(`^\s*(?:\{\s*(?:["'}]|$)|\[\s*(?:[{\]]|$))`)

// object is the text of a JSON object, and the line on which it starts.
type object struct {
	text []byte
	line int
}

type reader struct {
	*normal.Table
	in      *codec.Input
	objects *splitter
	keys    []string
	columns map[string]int
	ahead   []object // read to find the keys, and still to be given
	ended   error    // the error, or io.EOF, that follows them

	members []member
	cells   [][]byte
	given   []bool
}

const mostBytesAhead = 1 << 20

func newReader(in *codec.Input) (codec.Reader, error) {
	r := &reader{in: in, objects: newSplitter(in, in.Bytes), columns: map[string]int{}}
	if err := r.findKeys(); err != nil {
		return nil, err
	}
	r.cells, r.given = make([][]byte, len(r.keys)), make([]bool, len(r.keys))
	header := normal.Header{Names: r.keys, Line: r.ahead[0].line, Sample: new(pipe.Batch)}
	for _, o := range r.ahead {
		if _, err := r.appendCells(header.Sample, o.text); err == nil {
			header.Sample.EndRow(pipe.Stamp{Place: in.Place(o.line)})
		}
	}
	var err error
	r.Table, err = normal.New(in, header)
	return r, err
}

// findKeys collects the keys of all objects in a file. From a pipe, it takes those of the first objects only.
func (r *reader) findKeys() error {
	var firstFault error
	wantsMore := func() bool { return len(r.keys) == 0 || len(r.ahead) < normal.SampleRows && !r.objects.wouldWait() }
	for size := 0; size < mostBytesAhead && wantsMore(); {
		text, line, err := r.objects.next()
		if err != nil {
			r.ended = err
			break
		}
		r.ahead, size = append(r.ahead, object{bytes.Clone(text), line}), size+len(text)
		if err := r.addKeys(text); err != nil && firstFault == nil {
			firstFault = r.in.Fault(line, err)
		}
	}
	switch {
	case len(r.keys) == 0 && firstFault != nil:
		return firstFault
	case len(r.keys) == 0 && r.ended != nil:
		return r.ended
	case len(r.keys) == 0:
		return r.in.Fault(1, errors.New("the objects have no keys"))
	case r.ended == nil && r.in.Again != nil:
		again, err := r.in.Again()
		if err != nil {
			return r.in.Fault(0, err)
		}
		for all := newSplitter(r.in, again); len(r.keys) <= codec.MaxColumns; {
			text, _, err := all.next()
			if err != nil {
				break // a fault shows when its row is read
			}
			_ = r.addKeys(text)
		}
	}
	for _, pair := range r.in.Options.Column {
		if name, key, _ := strings.Cut(pair, "="); name == key {
			r.addKey([]byte(key))
		}
	}
	return nil
}

func (r *reader) addKeys(text []byte) (err error) {
	if r.members, err = appendMembers(r.members[:0], text); err != nil {
		return err
	}
	for i, m := range r.members {
		if _, known := r.column(i, m.key); !known {
			r.addKey(m.key)
		}
	}
	return nil
}

func (r *reader) addKey(key []byte) {
	if _, known := r.columns[string(key)]; !known {
		r.columns[string(key)] = len(r.keys)
		r.keys = append(r.keys, string(key))
	}
}

// column finds a key, which is usually at the same position in every object.
func (r *reader) column(position int, key []byte) (int, bool) {
	if position < len(r.keys) && r.keys[position] == string(key) {
		return position, true
	}
	i, known := r.columns[string(key)]
	return i, known
}

// appendCells adds a cell for every key, or none. It tells whether the object had any key.
func (r *reader) appendCells(batch *pipe.Batch, text []byte) (some bool, err error) {
	if r.members, err = appendMembers(r.members[:0], text); err != nil {
		return false, err
	}
	clear(r.cells)
	clear(r.given)
	for position, m := range r.members {
		switch i, known := r.column(position, m.key); {
		case !known && len(m.cell) > 0:
			return false, fmt.Errorf("the key %q is not in the first objects; "+
				"announce it with --column '%[1]s=%[1]s'", m.key)
		case known && r.given[i]:
			return false, fmt.Errorf("the object has the key %q twice", m.key)
		case known:
			r.cells[i], r.given[i] = m.cell, true
		}
	}
	for _, cell := range r.cells {
		batch.Append(cell)
	}
	return len(r.members) > 0, nil
}

func (r *reader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for !batch.Full() {
		var next object
		switch {
		case len(r.ahead) > 0:
			next, r.ahead = r.ahead[0], r.ahead[1:]
		case r.ended != nil:
			return pipe.Mark{}, r.ended
		case batch.Len() > 0 && r.objects.wouldWait():
			return pipe.Mark{}, nil
		default:
			next.text, next.line, r.ended = r.objects.next()
			if r.ended != nil {
				continue
			}
		}
		if fault := r.add(batch, next); fault != nil {
			if err := r.in.Reject(next.text, fault); err != nil {
				return pipe.Mark{}, err
			}
		}
	}
	return pipe.Mark{}, nil
}

func (r *reader) add(batch *pipe.Batch, next object) *pipe.DataError {
	some, err := r.appendCells(batch, next.text)
	if err != nil {
		return r.in.Fault(next.line, err)
	}
	if !some {
		batch.DropPending() // an empty object is skipped, like an empty line of CSV
		return nil
	}
	return r.EndCells(batch, r.in.Place(next.line))
}
