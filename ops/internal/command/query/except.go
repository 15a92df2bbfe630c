package query

import (
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/stage"
)

// Except subtracts the rows of one input from those of another, as SQL's except all.
var Except = stage.Command{
	Name:    "except",
	Summary: "Give the rows of the first input that the second does not have.",
	Help: setInputsHelp + setRowsHelp +
		" The result is a relation, as a later row of the second input can withdraw one.",
	Examples: []stage.Example{{About: "The rows that a filter dropped",
		Shell: "orbpipe filter 'snr > 41'" + envisatFile + " | orbpipe except --final" + envisatFile + " -"}},
	New: func() stage.Stage { return &setOptions{form: cql.Except} },
}
