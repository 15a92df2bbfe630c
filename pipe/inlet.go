package pipe

import (
	"fmt"
	"slices"
)

// inlet is one input port of a node. If the node cannot reopen, it maps later files' columns to those of the first.
type inlet struct {
	node *node
	port int
	from Stream

	schema    Schema // as the node knows it
	hasSchema bool
	ended     bool
	// While the stream has other columns than the node knows, one of match and fault is set.
	match   *Match
	fault   error
	matched Batch

	origins []*feeder // the sources upstream
}

func (in *inlet) connect(from Stream) {
	// Sinks come last, so that they see the end of an input only after every operator could have failed it.
	readers := from.node.readers
	at := slices.IndexFunc(readers, func(other *inlet) bool { return other.node.sink != nil })
	if at < 0 || in.node.sink != nil {
		at = len(readers)
	}
	in.from, from.node.readers = from, slices.Insert(slices.Clone(readers), at, in)
}

// disconnect, like connect, copies the list of readers, since the runner may be iterating over it.
func (in *inlet) disconnect() {
	from := in.from.node
	from.readers = slices.DeleteFunc(slices.Clone(from.readers), func(other *inlet) bool { return other == in })
}

func (in *inlet) open(schema Schema) {
	if !in.hasSchema {
		if saved, ok := in.node.savedSchema(in.port); ok {
			in.adopt(saved)
		}
	}
	in.adopt(schema)
}

// adopt opens the node with a schema if it can take one, or else matches the columns to those that it knows.
func (in *inlet) adopt(schema Schema) {
	n := in.node
	in.match, in.fault = nil, nil
	switch {
	case in.hasSchema && schema.Equal(in.schema):
	case !in.hasSchema || n.aligner == nil && (!n.opened || n.reopens()):
		in.schema, in.hasSchema = schema, true
		if n.aligner != nil {
			n.aligner.open(in.port, schema)
		} else {
			n.open()
		}
	default:
		in.matchColumns(schema)
	}
}

func (in *inlet) matchColumns(schema Schema) {
	in.match, in.fault = NewMatch(schema, in.schema)
	for _, name := range schema.Names() {
		switch {
		case in.schema.Index(name) >= 0 || name == schema.Timestamp:
		case in.node.sink != nil:
			in.fault = fmt.Errorf("the header already written has no column %q; choose the columns with project", name)
		default:
			in.node.out.Warn(fmt.Sprintf("column %q is left out, as the first input did not have it", name))
		}
	}
}

func (in *inlet) push(batch *Batch) {
	if opening := in.node.run.opening; opening != nil && opening.Repeated != "" {
		if batch = in.node.withoutRepeats(batch); batch.Len() == 0 {
			return
		}
	}
	if in.fault != nil {
		in.node.refuse(batch, &DataError{Place: Place{File: batch.Stamp(0).Place.File}, Cause: in.fault})
		return
	}
	if in.match != nil {
		in.matched.Reset()
		in.match.Append(&in.matched, batch)
		batch = &in.matched
	}
	if in.node.aligner != nil {
		in.node.aligner.push(in.port, batch)
	} else {
		in.node.push(in.port, batch)
	}
}

func (in *inlet) mark(mark Mark) {
	if in.node.aligner != nil {
		in.node.aligner.mark(in.port, mark)
	} else {
		in.node.mark(mark)
	}
}

func (in *inlet) finish() {
	in.ended = true
	if in.node.aligner != nil {
		in.node.aligner.finish(in.port)
	} else if !slices.ContainsFunc(in.node.inlets, func(other *inlet) bool { return !other.ended }) {
		in.node.finish()
	}
}
