package catalog

import (
	"cmp"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// storedTracklet is one that an arrival may repeat. Its Station is nil.
type storedTracklet struct {
	key int64
	Arrival
}

// storedTracklets are by the names of their stations, in the order of their keys.
type storedTracklets map[string][]*storedTracklet

// overlapping reads the tracklets that share time with any arrival. Arrivals that lie close together take one query.
func (k *Keeper) overlapping(arrivals []Arrival) (storedTracklets, error) {
	stored := storedTracklets{}
	read := func(rows *sql.Rows) (err error) {
		var station string
		var packed sql.RawBytes
		s := new(storedTracklet)
		if err = rows.Scan(&s.key, &station, &s.ID, &packed); err == nil {
			s.Detections, err = k.names.unpackDetections(packed)
			stored[station] = append(stored[station], s)
		}
		return err
	}
	arrivals = slices.Clone(arrivals)
	slices.SortFunc(arrivals, func(a, b Arrival) int { return cmp.Compare(a.first(), b.first()) })
	for len(arrivals) > 0 {
		from, to := arrivals[0].first(), arrivals[0].last()
		for ; len(arrivals) > 0 && arrivals[0].first() <= to.Add(time.Minute); arrivals = arrivals[1:] {
			to = max(to, arrivals[0].last())
		}
		err := k.tx.each(read, `SELECT t.id, t.station, t.tracklet_id, d.packed
			FROM catalog_decisions t JOIN catalog_detections d ON d.id = t.id
			WHERE t.first_time BETWEEN $1 AND $2 AND t.last_time >= $3`, from.Add(-k.longest), to, from)
		if err != nil {
			return nil, err
		}
	}
	for station, list := range stored {
		slices.SortFunc(list, func(a, b *storedTracklet) int { return cmp.Compare(a.key, b.key) })
		stored[station] = slices.CompactFunc(list, func(a, b *storedTracklet) bool { return a.key == b.key })
	}
	return stored, nil
}

// put adds a tracklet in the place of some others.
func (s storedTracklets) put(key int64, a Arrival, others []*storedTracklet) {
	list := slices.DeleteFunc(s[a.Station.Name], func(t *storedTracklet) bool { return slices.Contains(others, t) })
	at, _ := slices.BinarySearchFunc(list, key, func(t *storedTracklet, key int64) int { return cmp.Compare(t.key, key) })
	s[a.Station.Name] = slices.Insert(list, at, &storedTracklet{key, Arrival{ID: a.ID, Detections: a.Detections}})
}

// match is how an arrival stands to the stored tracklets.
type match struct {
	// Arrival has the detections of the arrival and of its copies, without those that another tracklet has.
	Arrival
	copies  []*storedTracklet // the same tracklet, or parts of it
	sharers []*storedTracklet // all that have any of its detections, such as that of an object that crosses it
	fuller  bool              // it holds more than any of the copies
}

// match finds the copies of an arrival. One has its id and its start, or shares a detection with it and either has its
// id or nowhere disagrees with it.
func (s storedTracklets) match(a Arrival) match {
	m := match{Arrival: a}
	var namesakes []*storedTracklet
	for _, t := range s[a.Station.Name] {
		if t.last() < a.first() || a.last() < t.first() {
			continue
		}
		switch equal, _ := compare(t.Detections, a.Detections); {
		case equal > 0:
			m.sharers = append(m.sharers, t)
		case t.ID == a.ID:
			namesakes = append(namesakes, t)
		}
	}
	if m.sharers == nil && namesakes == nil {
		return m
	}
	own := a.Detections
	for _, t := range m.sharers {
		agrees := func(with []measure.Detection) bool {
			_, differing := compare(t.Detections, with)
			return differing == 0
		}
		conflict := slices.ContainsFunc(m.copies, func(c *storedTracklet) bool { return !agrees(c.Detections) })
		if t.ID == a.ID || agrees(a.Detections) && !conflict {
			m.copies = append(m.copies, t)
			continue
		}
		own = slices.DeleteFunc(slices.Clone(own), func(d measure.Detection) bool {
			return slices.ContainsFunc(at(t.Detections, d.Time), func(e measure.Detection) bool { return e.Equal(&d) })
		})
	}
	for _, t := range namesakes {
		if t.first() == a.first() || len(own) > 0 && t.first() == own[0].Time {
			m.copies = append(m.copies, t)
		}
	}
	m.unite(own)
	return m
}

// unite sets the detections to the arrival's own and its copies'. The id is that of the one that starts first.
func (m *match) unite(own []measure.Detection) {
	m.Detections = slices.Clone(own)
	for _, t := range m.copies {
		if len(m.Detections) == 0 || t.first() < m.first() {
			m.ID = t.ID
		}
		var more []measure.Detection
		for _, d := range t.Detections {
			if same := at(m.Detections, d.Time); len(same) == 0 {
				more = append(more, d)
			} else if cutFrom(&same[0], &d) {
				same[0] = d
			}
		}
		m.Detections = append(m.Detections, more...)
		slices.SortStableFunc(m.Detections, func(a, b measure.Detection) int { return cmp.Compare(a.Time, b.Time) })
	}
	m.fuller = len(m.copies) > 0 && !slices.ContainsFunc(m.copies, func(t *storedTracklet) bool {
		return !slices.ContainsFunc(m.Detections, func(d measure.Detection) bool {
			same := at(t.Detections, d.Time)
			return len(same) == 0 || len(same) == 1 && cutFrom(&same[0], &d)
		})
	})
}

// at gives the detections of one time.
func at(detections []measure.Detection, t pipe.Time) []measure.Detection {
	from, _ := slices.BinarySearchFunc(detections, t, func(d measure.Detection, t pipe.Time) int {
		return cmp.Compare(d.Time, t)
	})
	to := from
	for to < len(detections) && detections[to].Time == t {
		to++
	}
	return detections[from:to]
}

// compare counts the times at which two tracklets have the same detection, and those at which they have different ones.
// A row that was cut counts as neither.
func compare(a, b []measure.Detection) (equal, differing int) {
	for i, j := 0, 0; i < len(a) && j < len(b); {
		x, y := &a[i], &b[j]
		switch {
		case x.Time != y.Time:
		case x.Equal(y):
			equal++
		case i < len(a)-1 && j < len(b)-1, equal == 0, !cutFrom(x, y) && !cutFrom(y, x):
			differing++
		}
		if x.Time <= y.Time {
			i++
		}
		if y.Time <= x.Time {
			j++
		}
	}
	return equal, differing
}

// cutFrom tells whether a detection is what is left of another whose row was cut: it lacks cells or their last digits.
func cutFrom(cut, whole *measure.Detection) bool {
	shorter := false
	for kind := range measure.Kinds {
		text := func(d *measure.Detection) string {
			if !d.Has(kind) {
				return ""
			}
			return strings.TrimRight(strconv.FormatFloat(d.Values[kind]/kind.ColumnUnit(), 'f', 9, 64), "0")
		}
		part, all := text(cut), text(whole)
		if !strings.HasPrefix(all, strings.TrimSuffix(part, ".")) {
			return false
		}
		shorter = shorter || part != all
	}
	return shorter
}
