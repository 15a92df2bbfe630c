package ephemerisrow

import (
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Newest keeps each object's row with the latest epoch, and of several such the last. A failed row loses to any other.
// T is *Row, or a type that embeds it.
type Newest[T interface{ rank() pipe.Time }] struct {
	// Rows are in the order in which their objects first appeared.
	Rows   []T
	places map[string]int
}

// Add offers a row of the named object.
func (n *Newest[T]) Add(name string, row T) {
	if n.places == nil {
		n.places = map[string]int{}
	}
	if i, seen := n.places[name]; !seen {
		n.places[name], n.Rows = len(n.Rows), append(n.Rows, row)
	} else if row.rank() >= n.Rows[i].rank() {
		n.Rows[i] = row
	}
}

// Of gives the row of an object that has been added.
func (n *Newest[T]) Of(name string) T { return n.Rows[n.places[name]] }

func (r *Row) rank() pipe.Time {
	if r.Initial.Status == orbitrow.Failed {
		return pipe.NoTime
	}
	return r.Initial.State.Epoch
}
