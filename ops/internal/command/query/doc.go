// Package query holds the commands of the query engine: query, run, explain, serve and the relational operators.
package query

// The example files, each with the space that parts it from the argument before.
const (
	envisatFile  = " testdata/examples/envisat.csv"
	stationsFile = " testdata/examples/stations.csv"
)
