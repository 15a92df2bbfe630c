package pipe

import "embed"

// Portable is this package's source, which orbpipe copies into the module of each generated network program.
//
//go:embed *.go *.s
var Portable embed.FS
