// Package internal holds the source of those packages below it that a generated network program is built from.
package internal

import "embed"

// Portable is copied into each generated module, so these files may import only the standard library, each other,
// pipe and formats. Of package input, only the clock that sockets use is taken.
//
//go:embed network/*.go network/container network/document network/machine network/standalone
//go:embed query/expr query/relational query/timetext io/shell io/socket io/input/clock.go
var Portable embed.FS
