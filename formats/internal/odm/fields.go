package odm

import (
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

func isStateKeyword(keyword string) bool {
	return keyword == "EPOCH" || keyword == "COV_REF_FRAME" || isElement(ccsds.StateElements[:], keyword)
}

func isElement(elements []ccsds.Element, keyword string) bool {
	return slices.ContainsFunc(elements, func(e ccsds.Element) bool { return e.Keyword == keyword })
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
