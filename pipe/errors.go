package pipe

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// DataError is a fault in the input, at a known place.
type DataError struct {
	Place  Place
	Column string // empty where the fault is not in one cell
	Cause  error
}

func (e *DataError) Error() string {
	var parts []string
	if e.Place.File != "" {
		parts = append(parts, e.Place.String())
	}
	if e.Column != "" {
		parts = append(parts, "column "+e.Column)
	}
	return strings.Join(append(parts, e.Cause.Error()), ": ")
}

// Unwrap returns the cause.
func (e *DataError) Unwrap() error { return e.Cause }

// UsageError is a fault in the command line or the query, which no other input data would cure.
type UsageError struct{ Cause error }

// Usagef makes a UsageError as fmt.Errorf makes an error.
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

func (e *UsageError) Error() string { return e.Cause.Error() }

// Unwrap returns the cause.
func (e *UsageError) Unwrap() error { return e.Cause }

// ErrInterrupted is the failure of a run that was cancelled before its input ended.
var ErrInterrupted = errors.New("interrupted")

// Guard calls f and turns a panic into an error that names the line at fault.
func Guard(f func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error (please report it): %v, at %s", fault, panicSite())
		}
	}()
	return f()
}

// panicSite returns the first file and line below the panic that is not the runtime's own.
func panicSite() string {
	_, below, _ := strings.Cut(string(debug.Stack()), "\npanic(")
	for line := range strings.Lines(below) {
		if strings.HasPrefix(line, "\t") && !strings.Contains(line, "runtime/") {
			return strings.Fields(line)[0]
		}
	}
	return "an unknown place"
}

// is reports whether err wraps an error of type E.
func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
