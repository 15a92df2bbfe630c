package query

import (
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/stage"
)

// Intersect keeps the rows that two inputs have in common, as SQL's intersect all.
var Intersect = stage.Command{
	Name:    "intersect",
	Summary: "Give the rows that both inputs have.",
	Help:    setInputsHelp + setRowsHelp,
	Examples: []stage.Example{{About: "The strong rows that a file has too",
		Shell: "orbpipe filter 'snr > 60'" + envisatFile + " then intersect" + envisatFile}},
	New: func() stage.Stage { return &setOptions{form: cql.Intersect} },
}
