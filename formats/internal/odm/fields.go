package odm

import (
	"cmp"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// fields are the keywords of one block. Reading one that is absent or wrong sets err.
type fields struct {
	start  ccsds.Event
	events map[string]ccsds.Event
	err    error // the first fault
}

func (f *fields) text(keyword string) string { return f.events[keyword].Value }

func (f *fields) set(e ccsds.Event) error {
	if _, twice := f.events[e.Name]; twice {
		return e.Errorf("%s comes twice", e.Name)
	}
	if f.events == nil {
		f.start, f.events = e, map[string]ccsds.Event{}
	}
	f.events[e.Name] = e
	return nil
}

func (f *fields) failf(at ccsds.Event, format string, args ...any) {
	f.err = cmp.Or(f.err, at.Errorf(format, args...))
}

func (f *fields) need(keyword string) ccsds.Event {
	e := f.events[keyword]
	if e.Value == "" {
		f.failf(f.start, "what starts here has no %s", keyword)
	}
	return e
}

func (f *fields) time(keyword string, system ccsds.TimeSystem) pipe.Time {
	e := f.need(keyword)
	t, err := system.Parse(e.Value)
	if err != nil {
		f.failf(e, "%s: %w", keyword, err)
	}
	return t
}

// numbers reads each element in its unit. Metres, which the standard forbids and some programs write, are converted.
func (f *fields) numbers(elements ...element) []float64 {
	values := make([]float64, len(elements))
	for i, wanted := range elements {
		e := f.need(wanted.keyword)
		value, err := e.Number()
		values[i], f.err = value, cmp.Or(f.err, err)
		switch unit := strings.ReplaceAll(strings.ToLower(e.Unit), "^", "**"); {
		case unit == "" || unit == cmp.Or(wanted.unit, "n/a"):
		case "k"+unit == wanted.unit && strings.HasPrefix(unit, "m"):
			values[i] = codec.Shift(pipe.AppendNumber(nil, value), -3*(1+strings.Count(unit, "m**2")))
		default:
			f.failf(e, "%s is in %.40q, but must be in %s", e.Name, e.Unit, wanted.unit)
		}
	}
	return values
}

func isStateKeyword(keyword string) bool {
	return keyword == "EPOCH" || keyword == "COV_REF_FRAME" || isElement(stateElements[:], keyword)
}

func isElement(elements []element, keyword string) bool {
	return slices.ContainsFunc(elements, func(e element) bool { return e.keyword == keyword })
}

// parseNumbers reads the words of a line without a keyword.
func parseNumbers(e ccsds.Event, words []string) ([]float64, error) {
	values := make([]float64, len(words))
	for i, word := range words {
		var ok bool
		if values[i], ok = pipe.ParseNumber([]byte(word)); !ok {
			return nil, e.Errorf("%.40q is not a number", word)
		}
	}
	return values, nil
}
