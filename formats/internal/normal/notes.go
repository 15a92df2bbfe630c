package normal

import "slices"

// weight says how far a statement can be relied on. The heavier of two wins, and equals must agree.
type weight uint8

const (
	unstated weight = iota
	hinted          // it may be about something else, so it can only refuse the table
	general         // as in "units: m"
	specific        // as in "range in m", or in a column's name
	flagged
)

// statement is one thing that a file says of its times, frame or units.
type statement struct {
	subject string // a column's alias in the form of nameKey, a class of columns, or one of those below
	value   string
	weight  weight
	refusal string // why no column of the subject can be read
	line    int
	column  string // where a column says it
	aside   string // where it is said apart from the table
}

const (
	aboutAll             = "units"
	aboutTime            = "time"
	aboutFrame           = "frame"
	aboutCovarianceFrame = "covariance frame"
	aboutCentre          = "centre"
)

// Notes holds what titles and comments say of a table's times, frame and units, and nothing else of them.
type Notes struct{ said []statement }

// These limits keep the memory of any number of comments small.
const mostStatements, mostNoteBytes = 1000, 64 << 10

// Add takes a line, without its comment mark.
func (n *Notes) Add(text []byte, line int) {
	for _, s := range parseNote(string(text[:min(len(text), mostNoteBytes)])) {
		s.line = line
		n.add(s)
	}
}

// AddAside takes a line from a place apart from the table, such as another sheet, whose units may be its own.
func (n *Notes) AddAside(text, place string) {
	for _, s := range parseNote(text[:min(len(text), mostNoteBytes)]) {
		if s.aside = place; s.subject != aboutTime && s.subject != aboutFrame {
			s.weight = min(s.weight, hinted)
		}
		n.add(s)
	}
}

func (n *Notes) add(s statement) {
	if len(n.said) < mostStatements && !slices.ContainsFunc(n.said, s.repeats) {
		n.said = append(n.said, s)
	}
}

// Cut forgets the lines from this one on.
func (n *Notes) Cut(line int) {
	n.said = slices.DeleteFunc(n.said, func(s statement) bool { return s.line >= line })
}

// Clone gives a copy that can be added to.
func (n *Notes) Clone() Notes { return Notes{slices.Clone(n.said)} }

// Empty tells whether nothing has been said.
func (n *Notes) Empty() bool { return len(n.said) == 0 }

// Equal tells whether two sets of notes say the same.
func (n *Notes) Equal(other Notes) bool {
	return slices.EqualFunc(n.said, other.said, statement.repeats)
}

func (s statement) repeats(other statement) bool {
	s.line = other.line
	return s == other
}
