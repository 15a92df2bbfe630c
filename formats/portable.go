package formats

import "embed"

// Portable is the source of the CSV reader and writer, which orbpipe copies into the module of each generated
// network program. These packages may therefore import only the standard library, each other and pipe.
//
//go:embed internal/portable internal/csv internal/codec internal/normal internal/ccsds
var Portable embed.FS
