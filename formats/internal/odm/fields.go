package odm

import (
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// fields are the keywords of one block.
type fields struct {
	start  ccsds.Event
	events []ccsds.Event
}

func (f *fields) get(keyword string) (ccsds.Event, bool) {
	i := slices.IndexFunc(f.events, func(e ccsds.Event) bool { return e.Name == keyword })
	if i < 0 {
		return ccsds.Event{}, false
	}
	return f.events[i], f.events[i].Value != ""
}

func (f *fields) text(keyword string) string {
	e, _ := f.get(keyword)
	return e.Value
}

func (f *fields) set(e ccsds.Event) error {
	if slices.ContainsFunc(f.events, func(other ccsds.Event) bool { return other.Name == e.Name }) {
		return e.Errorf("%s comes twice", e.Name)
	}
	if len(f.events) == 0 {
		f.start = e
	}
	f.events = append(f.events, e)
	return nil
}

func (f *fields) need(keyword string) (ccsds.Event, error) {
	e, given := f.get(keyword)
	if !given {
		return e, f.start.Errorf("what starts here has no %s", keyword)
	}
	return e, nil
}

func (f *fields) time(keyword string, system ccsds.TimeSystem) (pipe.Time, error) {
	e, err := f.need(keyword)
	if err != nil {
		return pipe.NoTime, err
	}
	t, err := system.Parse(e.Value)
	if err != nil {
		return t, e.Errorf("%s: %w", keyword, err)
	}
	return t, nil
}

// numbers reads each element in its unit. Metres, which the standard forbids and some programs write, are converted.
func (f *fields) numbers(elements []element, values []float64) error {
	for i, wanted := range elements {
		e, err := f.need(wanted.keyword)
		if err != nil {
			return err
		}
		if values[i], err = e.Number(); err != nil {
			return err
		}
		switch unit := strings.ReplaceAll(strings.ToLower(e.Unit), "^", "**"); {
		case unit == "" || unit == wanted.unit:
		case "k"+unit == wanted.unit && strings.HasPrefix(unit, "m"):
			values[i] = codec.Shift(pipe.AppendNumber(nil, values[i]), -3*(1+strings.Count(unit, "m**2")))
		default:
			return e.Errorf("%s is in %.40q, but must be in %s", e.Name, e.Unit, wanted.unit)
		}
	}
	return nil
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
