// Package formats reads and writes tuple streams. A reader is chosen by the input's content, and a
// writer by name or by a file's extension.
package formats

import (
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/spool"
	"orbpipe/formats/internal/tle"
)

type (
	// Reader gives the tuples of one input.
	Reader = codec.Reader
	// Writer writes tuples.
	Writer = codec.Writer
	// Origin names an input, and says how to read it and what to do with its faulty records.
	Origin = codec.Origin
	// ReadOptions settle what a reader cannot tell from its input.
	ReadOptions = codec.ReadOptions
	// Expected is the kind of table that a file is known to be.
	Expected = codec.Expected
	// WriteOptions say how to write.
	WriteOptions = codec.WriteOptions
	// Spool holds bytes in memory while they are few, and in a temporary file beyond that.
	Spool = spool.Buffer
)

// The values of ReadOptions.Expect.
const (
	Stations = codec.Stations
	Sensors  = codec.Sensors
)

// CatalogueNumber gives the object id that a two-line element set writes as these five characters: 300001 for W0001.
func CatalogueNumber(text string) (id string, ok bool) { return tle.Number(text) }
