// Package stream holds the commands that start, shape and end a stream: source, filter, project, window, tee and sink.
package stream

// envisat is the file that most examples read.
const envisat = "testdata/examples/envisat.csv"
