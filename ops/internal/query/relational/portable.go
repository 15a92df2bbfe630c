package relational

import (
	"embed"
	"io/fs"
)

//go:embed exact.go queue.go ranked.go statistic.go summary.go
var portable embed.FS

// Portable gives the source of Statistic, for generated programs to carry.
func Portable() fs.FS { return portable }
