package ccsds

import (
	"fmt"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// Skipped counts what a reader passes over, so that one message can name it all.
type Skipped struct {
	kinds  []skippedKind
	others int
}

type skippedKind struct {
	what        string
	count, line int
}

const mostSkippedKinds = 12

// Add counts one more of something, such as a keyword.
func (s *Skipped) Add(what string, place pipe.Place) {
	i := slices.IndexFunc(s.kinds, func(k skippedKind) bool { return k.what == what })
	switch {
	case i >= 0:
		s.kinds[i].count++
	case len(s.kinds) == mostSkippedKinds:
		s.others++
	default:
		s.kinds = append(s.kinds, skippedKind{what, 1, place.Line})
	}
}

// Keyword counts a keyword that is not read, unless that would change the meaning of the rest.
func (s *Skipped) Keyword(what string, e Event) error {
	s.Add(what, e.Place)
	return e.CheckUnread()
}

// String lists each kind with its count and its first line.
func (s *Skipped) String() string {
	var parts []string
	for _, k := range s.kinds {
		if k.count == 1 {
			parts = append(parts, fmt.Sprintf("%.200s (line %d)", k.what, k.line))
		} else {
			parts = append(parts, fmt.Sprintf("%.200s (%d times, from line %d)", k.what, k.count, k.line))
		}
	}
	if s.others > 0 {
		parts = append(parts, fmt.Sprintf("%d others", s.others))
	}
	return strings.Join(parts, "; ")
}
