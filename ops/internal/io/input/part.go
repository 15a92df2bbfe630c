package input

import (
	"errors"
	"io"
	"slices"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// part is one of the files that are read together.
type part struct {
	path, name string
	input      string // its name in marks
	size       int64
	found      bool // by listing a folder
	schema     pipe.Schema
	file       *File // nil while it is closed
}

// readHeaders leaves out empty files. Unless told to keep them open, it closes those that can be opened again,
// so that a long list does not use up the file descriptors.
func readHeaders(listed []*part, origin formats.Origin, host Host, keep bool) ([]*part, error) {
	var parts []*part
	for _, p := range listed {
		stays, trial := keep || p.path == Stdin || isLive(p.path), origin
		if !stays {
			trial.Reject = func([]byte, *pipe.DataError) error { return nil } // the second reading reports it
		}
		file, err := open(p.path, trial, host)
		if errors.Is(err, io.EOF) {
			continue
		} else if err != nil {
			return parts, err
		}
		p.name, p.schema, p.file = file.Name, file.Schema(), file
		parts = append(parts, p)
		if !stays {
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
			return nil, p.fault(errors.New("the file was emptied while others were read"))
		} else if err != nil {
			return nil, err
		}
	}
	if p.file.Schema().Equal(schema) {
		return p.file, nil
	}
	match, err := pipe.NewMatch(p.file.Schema(), schema)
	if err != nil {
		return nil, p.fault(err)
	}
	var read pipe.Batch
	return readerFunc{schema, func(batch *pipe.Batch) (pipe.Mark, error) {
		read.Reset()
		mark, err := p.file.Read(&read)
		match.Append(batch, &read)
		return mark, err
	}}, nil
}

func (p *part) fault(cause error) error {
	return &pipe.DataError{Place: pipe.Place{File: p.name}, Cause: cause}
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
