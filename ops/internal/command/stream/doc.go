// Package stream holds the commands that start, shape and end a stream: source, filter, project, window, tee and sink.
package stream
