package ephemerisrow

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/orbitio/approachrow"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Roster gathers element sets, orbits and the rows of ephemerides, in any mixture and order, and gives each object one
// ephemeris. Rows that are near enough in time to interpolate make a table. Otherwise the newest row counts.
type Roster struct {
	Forces forceflags.Forces
	// Latest makes the newest row count even where there could be a table.
	Latest bool

	reader                 *Reader
	name, designator, size int // columns, or −1
	members                map[string]*Member
}

// Member is one object of a roster.
type Member struct {
	ID, Name string
	// Size is a diameter in metres, or zero.
	Size  float64
	Place pipe.Place
	// Table is nil where a single row counts. It is known once Roster.Members has been called.
	Table *ephemeris.Table

	designator string
	newest     *Row               // has no ephemeris yet unless it is an element set
	forces     *forceflags.Forces // those of newest
	// series has the states from each tracklet. The fits of two tracklets are two opinions, and not one table.
	series map[string]*Trajectory
}

// Open readies the roster for rows with these columns.
func (r *Roster) Open(schema pipe.Schema) (err error) {
	if schema.Relation {
		return errors.New("an orbit cannot be taken back here, so rows with op and op_time are refused")
	}
	r.name, r.size = schema.Index("object_name"), schema.Index("size")
	r.designator = schema.Index("international_designator")
	r.reader, err = NewReader(schema, r.Forces, Options{positions: true})
	return err
}

// Add takes a row. The error is a *pipe.DataError.
func (r *Roster) Add(row pipe.Row, place pipe.Place) (err error) {
	read, forces := new(Row), r.Forces
	if r.reader.holdsSet(row) {
		read, err = r.reader.Read(row, place)
	} else {
		read.Initial, forces, err = r.reader.readOrbit(row, place)
	}
	if err != nil {
		return err
	}
	c := &cells.Reader{Schema: &r.reader.schema, Row: row, Place: place}
	o, name, size := &read.Initial, c.Text(r.name), approachrow.ReadSize(c, r.size)
	id := cmp.Or(o.ObjectID, o.TrackletID, name)
	if c.Fault != nil {
		return c.Fault
	} else if id == "" {
		return &pipe.DataError{Place: place, Cause: errors.New("the row has no object_id to tell its object by")}
	}
	if r.members == nil {
		r.members = map[string]*Member{}
	}
	key := Key(id)
	if o.ObjectID == "" {
		key += "\n" + o.Station // stations number their tracklets each for itself
	}
	m := r.members[key]
	if m == nil {
		m = new(Member)
		r.members[key] = m
	}
	if m.newest == nil || read.rank() >= m.newest.rank() {
		m.ID, m.Place, m.newest, m.forces = id, place, read, &r.Forces
		if forces.Atmosphere != r.Forces.Atmosphere {
			m.forces = new(forces)
		}
	}
	m.Name, m.Size, m.designator = cmp.Or(name, m.Name), cmp.Or(size, m.Size), cmp.Or(c.Text(r.designator), m.designator)
	if read.Set == nil && !r.Latest {
		m.addState(o)
	}
	return nil
}

func (m *Member) addState(o *orbitrow.Orbit) {
	if m.series == nil {
		m.series = map[string]*Trajectory{}
	}
	if m.series[o.TrackletID] == nil {
		m.series[o.TrackletID] = &Trajectory{Name: NameOf(o)}
	}
	m.series[o.TrackletID].add(o, 0)
}

// Members empties the roster, and gives its objects in order of id. An OEM or an OPM names its object by the
// international designator. Of it and an element set that has that designator, only one counts.
func (r *Roster) Members(warn func(message string)) []*Member {
	var all []*Member
	for _, m := range r.members {
		m.chooseTable(warn)
		all = append(all, m)
	}
	slices.SortFunc(all, CompareMembers)
	superseded := map[*Member]bool{}
	for _, m := range all {
		switch twin := r.members[m.designator]; {
		case twin == nil || twin == m:
		case m.supersedes(twin):
			superseded[twin] = true
		default:
			superseded[m] = true
		}
	}
	r.members = nil
	return slices.DeleteFunc(all, func(m *Member) bool { return superseded[m] })
}

// supersedes prefers a table to a single row, and otherwise the newer.
func (m *Member) supersedes(other *Member) bool {
	if (m.Table == nil) != (other.Table == nil) {
		return m.Table != nil
	}
	return m.Epoch() > other.Epoch()
}

// CompareMembers orders by id, and numbers by value.
func CompareMembers(a, b *Member) int {
	x, y := Key(a.ID), Key(b.ID)
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y),
		cmp.Compare(a.newest.Initial.Station, b.newest.Initial.Station))
}

// chooseTable takes the series that can be interpolated and starts last.
func (m *Member) chooseTable(warn func(message string)) {
	var chosen string
	for tracklet, series := range m.series {
		if len(series.samples) < 2 || !series.Table(warn).Continuous() {
			continue
		}
		first, _ := series.table.Span()
		if m.Table == nil || cmp.Or(cmp.Compare(first, m.Epoch()), cmp.Compare(tracklet, chosen)) > 0 {
			m.Table, chosen = series.table, tracklet
		}
	}
	m.series = nil
}

// Names gives the keys by which the object may be known.
func (m *Member) Names() []string {
	if m.designator == "" {
		return []string{Key(m.ID)}
	}
	return []string{Key(m.ID), m.designator}
}

// Epoch gives that of the row that counts, or the start of the table. It is NoTime where there is no orbit.
func (m *Member) Epoch() pipe.Time {
	if m.Table == nil {
		return m.newest.rank()
	}
	first, _ := m.Table.Span()
	return first
}

// Integrated tells whether the object's motion comes from a single orbit row.
func (m *Member) Integrated() bool { return m.Table == nil && m.newest.Set == nil }

// Row gives the ephemeris of the row that counts where there is no Table.
func (m *Member) Row(options Options) *Row {
	o := m.newest.Initial
	if m.newest.Set != nil {
		return m.newest
	}
	if math.IsNaN(o.State.Velocity.X) {
		o.Status, o.Reason = orbitrow.Failed, fmt.Sprintf("the position at %s is alone, and has no velocity", o.State.Epoch)
	}
	return OfOrbit(o, *m.forces, options)
}
