package expr

import (
	"embed"
	"io/fs"
)

//go:embed cell.go compile.go maths.go number.go
var portable embed.FS

// Portable gives the source of values and their arithmetic, for generated programs to carry.
func Portable() fs.FS { return portable }
