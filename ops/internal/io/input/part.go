package input

import (
	"errors"
	"io"
	"slices"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// part is one file of the list that has at least a header.
type part struct {
	path, name string
	input      string // its name in marks
	size       int64
	found      bool // in a folder
	schema     pipe.Schema
	file       *File // nil while it is closed
}

// survey reads every header. To spare descriptors it closes the files that can be opened again, unless told to keep them.
func survey(listed []*part, origin formats.Origin, keep bool) ([]*part, error) {
	var parts []*part
	for _, p := range listed {
		stays, trial := keep || p.path == Stdin || isLive(p.path), origin
		if !stays {
			trial.Reject = func([]byte, *pipe.DataError) error { return nil } // they are refused when read for good
		}
		file, err := Open(p.path, trial)
		if errors.Is(err, io.EOF) {
			continue
		} else if err != nil {
			return parts, err
		}
		p.name, p.schema, p.file = file.Name, file.Schema(), file
		if parts = append(parts, p); !stays {
			p.close()
		}
	}
	return parts, nil
}

func (p *part) close() {
	if p.file != nil {
		p.file.Close()
		p.file = nil
	}
}

// open gives the file's tuples with the columns of schema.
func (p *part) open(origin formats.Origin, schema pipe.Schema) (formats.Reader, error) {
	var err error
	if p.file == nil {
		if p.file, err = Open(p.path, origin); errors.Is(err, io.EOF) {
			return nil, &pipe.DataError{Place: pipe.Place{File: p.name}, Cause: errors.New("the file was emptied while others were read")}
		} else if err != nil {
			return nil, err
		}
	}
	if p.file.Schema().Equal(schema) {
		return p.file, nil
	}
	match, err := pipe.NewMatch(p.file.Schema(), schema)
	if err != nil {
		return nil, &pipe.DataError{Place: pipe.Place{File: p.name}, Cause: err}
	}
	return &matchedReader{from: p.file, match: match, schema: schema}, nil
}

// unite gives a schema with every column of the parts, in the order in which they first appear.
func unite(parts []*part) pipe.Schema {
	schema := parts[0].schema
	schema.Columns = slices.Clone(schema.Columns)
	for _, p := range parts[1:] {
		for _, column := range p.schema.Columns {
			// Another name for the timestamp makes no new column: it is rewritten into the first.
			if schema.Index(column.Name) < 0 && (column.Name != p.schema.Timestamp || schema.Timestamp == "") {
				schema.Columns = append(schema.Columns, column)
			}
		}
		if schema.Clock == pipe.NoClock {
			schema.Timestamp, schema.Clock = p.schema.Timestamp, p.schema.Clock
		}
	}
	return schema
}

type matchedReader struct {
	from   formats.Reader
	match  *pipe.Match
	schema pipe.Schema
	read   pipe.Batch
}

func (r *matchedReader) Schema() pipe.Schema { return r.schema }

func (r *matchedReader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	r.read.Reset()
	mark, err := r.from.Read(&r.read)
	r.match.Append(batch, &r.read)
	return mark, err
}
