package tcp

import (
	"embed"
	"io/fs"
)

//go:embed tcp.go
var portable embed.FS

// Portable gives the package's source, for generated programs to carry.
func Portable() fs.FS { return portable }
