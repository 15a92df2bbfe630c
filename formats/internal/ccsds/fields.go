package ccsds

import (
	"cmp"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Fields are the keywords of one block. Reading one that is absent or wrong sets Err.
type Fields struct {
	Start  Event
	Events map[string]Event
	Err    error // the first fault
}

// Text gives a keyword's value, or nothing.
func (f *Fields) Text(keyword string) string { return f.Events[keyword].Value }

// Set takes a field, which must not come twice.
func (f *Fields) Set(e Event) error {
	if _, twice := f.Events[e.Name]; twice {
		return e.Errorf("%s comes twice", e.Name)
	}
	if f.Events == nil {
		f.Start, f.Events = e, map[string]Event{}
	}
	f.Events[e.Name] = e
	return nil
}

// Failf records a fault, unless there is one already.
func (f *Fields) Failf(at Event, format string, args ...any) {
	f.Err = cmp.Or(f.Err, at.Errorf(format, args...))
}

// Need gives a field that must have a value.
func (f *Fields) Need(keyword string) Event {
	e := f.Events[keyword]
	if e.Value == "" {
		f.Failf(f.Start, "what starts here has no %s", keyword)
	}
	return e
}

// Time reads a date that must be there.
func (f *Fields) Time(keyword string, system TimeSystem) pipe.Time {
	e := f.Need(keyword)
	t, err := system.Parse(e.Value)
	if err != nil {
		f.Failf(e, "%s: %w", keyword, err)
	}
	return t
}

// Numbers reads each element in its unit. Metres, which the standard forbids and some programs write, are converted.
func (f *Fields) Numbers(elements ...Element) []float64 {
	values := make([]float64, len(elements))
	for i, wanted := range elements {
		e := f.Need(wanted.Keyword)
		value, err := e.Number()
		values[i], f.Err = value, cmp.Or(f.Err, err)
		switch unit := strings.ReplaceAll(strings.ToLower(e.Unit), "^", "**"); {
		case unit == "" || unit == cmp.Or(wanted.Unit, "n/a"):
		case "k"+unit == wanted.Unit && strings.HasPrefix(unit, "m"):
			values[i] = codec.Shift(pipe.AppendNumber(nil, value), -3*(1+strings.Count(unit, "m**2")))
		default:
			f.Failf(e, "%s is in %.40q, but must be in %s", e.Name, e.Unit, wanted.Unit)
		}
	}
	return values
}

// Element is one number of a message, and its column.
type Element struct{ Column, Keyword, Unit string }

// StateElements are those of a position and a velocity.
var StateElements = [6]Element{
	{"x", "X", "km"}, {"y", "Y", "km"}, {"z", "Z", "km"},
	{"vx", "X_DOT", "km/s"}, {"vy", "Y_DOT", "km/s"}, {"vz", "Z_DOT", "km/s"},
}

// CovarianceElements gives those of the lower half of a covariance, by rows, from the names of its axes and its unit of length.
func CovarianceElements(length string, axes ...string) (all []Element) {
	for i, a := range StateElements {
		for j, b := range StateElements[:i+1] {
			unit := length + [...]string{"**2", "**2/s", "**2/s**2"}[i/3+j/3]
			all = append(all, Element{"cov_" + a.Column + "_" + b.Column, "C" + axes[i] + "_" + axes[j], unit})
		}
	}
	return all
}
