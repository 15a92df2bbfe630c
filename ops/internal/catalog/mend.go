package catalog

import (
	"cmp"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// StationSpan selects the tracklets of a station whose first detections, by its own clock, are at From or later, and
// before To.
type StationSpan struct {
	Station  string
	From, To pipe.Time
}

const inSpan = "t.station = $1 AND t.first_time >= $2 AND t.first_time < $3"

// resolve gives the span with the station's name as the catalogue has it.
func (k *Keeper) resolve(s StationSpan) (StationSpan, error) {
	names := map[string]bool{}
	for _, station := range k.sites {
		names[station.Name] = true
	}
	if names[s.Station] {
		return s, nil
	}
	known := slices.Sorted(maps.Keys(names))
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, s.Station) }); i >= 0 {
		s.Station = known[i]
		return s, nil
	}
	return s, fmt.Errorf("there is no station %q; nearest: %s", s.Station, strings.Join(pipe.Nearest(s.Station, known), ", "))
}

func (s StationSpan) empty() error {
	return fmt.Errorf("station %s has no tracklets in that span", s.Station)
}

// Retract takes back tracklets, and fits their objects anew without them. It gives them with the objects that they
// had. They are kept aside for Reprocess, and may also be ingested again.
func (k *Keeper) Retract(span StationSpan) (taken []Tracklet, err error) {
	err = k.changeSome(func() error {
		if span, err = k.resolve(span); err != nil {
			return err
		}
		if taken, err = k.records(inSpan, span.Station, span.From, span.To); err != nil || len(taken) == 0 {
			return cmp.Or(err, span.empty())
		}
		if err := k.setAside(taken, span); err != nil {
			return err
		}
		objects := k.objectsOf(taken)
		for _, o := range objects {
			if err := k.refitSince(o, earliest(taken), cause{time: lastOf(taken), event: EventRetracted}); err != nil {
				return err
			}
		}
		return k.revisit(objects, lastOf(taken))
	})
	for i := range taken {
		taken[i].Decision, taken[i].Reason, taken[i].Fit = Retracted, "", correlate.Fit{}
	}
	return taken, err
}

func lastOf(records []Tracklet) pipe.Time { return records[len(records)-1].Last }

// setAside moves the tracklets of a span out of the catalogue. What was learnt of the station is dropped too, if they
// were its latest and showed a fault.
func (k *Keeper) setAside(records []Tracklet, span StationSpan) error {
	err := k.write(`INSERT INTO catalog_retracted SELECT t.id, t.station, t.tracklet_id, t.first_time, t.object, d.packed
		FROM catalog_decisions t JOIN catalog_detections d ON d.id = t.id WHERE `+inSpan, span.Station, span.From, span.To)
	for i := 0; err == nil && i < len(records); i++ {
		err = k.remove(records[i].key, records[i].key)
	}
	k.watcher.changed = true
	k.watcher.Unlearn(span.Station, span.From, span.To)
	return err
}

// Reprocess decides again on tracklets, retracted ones too, with a new definition of their station. Objects keep their
// numbers. It gives the tracklets as they then stand.
func (k *Keeper) Reprocess(span StationSpan, declared *measure.Station) (records []Tracklet, err error) {
	err = k.changeSome(func() error {
		if span, err = k.resolve(span); err != nil {
			return err
		}
		named := *declared
		named.Name = span.Station
		if err := k.restore(span, &named); err != nil {
			return err
		}
		if records, err = k.records(inSpan, span.Station, span.From, span.To); err != nil || len(records) == 0 {
			return cmp.Or(err, span.empty())
		}
		if radar := k.watcher.admit(&named, records[len(records)-1].First); radar != nil {
			k.watcher.changed = true
			radar.Acquit(span.From, span.To)
		}
		if err := k.redo(records, &named, lastOf(records)); err != nil {
			return err
		}
		records, err = k.records(inSpan, span.Station, span.From, span.To)
		return err
	})
	return records, err
}

// restore gives the retracted tracklets of a span back to their objects, whose orbits it leaves as they are. It skips
// those whose detections have been ingested since. Those stay aside, so that their keys are never used again.
func (k *Keeper) restore(span StationSpan, station *measure.Station) error {
	var records []Tracklet
	var arrivals []Arrival
	err := k.tx.each(func(rows *sql.Rows) (err error) {
		var packed sql.RawBytes
		r, a := Tracklet{Decision: correlate.Pending}, Arrival{Station: station}
		if err = rows.Scan(&r.key, &a.ID, &r.object, &packed); err == nil {
			a.Detections, err = k.names.unpackDetections(packed)
		}
		records, arrivals = append(records, r), append(arrivals, a)
		return err
	}, "SELECT id, tracklet_id, coalesce(object, 0), packed FROM catalog_retracted t WHERE "+inSpan+" ORDER BY id DESC",
		span.Station, span.From, span.To)
	if err != nil || len(records) == 0 {
		return err
	}
	stored, err := k.overlapping(arrivals)
	for i := 0; err == nil && i < len(records); i++ {
		if m := stored.match(arrivals[i]); len(m.copies) == 0 && len(m.sharers) == 0 {
			stored.put(records[i].key, arrivals[i], nil)
			err = k.restoreOne(&records[i], arrivals[i])
		}
	}
	return err
}

func (k *Keeper) restoreOne(r *Tracklet, a Arrival) error {
	o := k.objects[r.object]
	for o != nil && o.mergedInto != 0 {
		o = k.objects[o.mergedInto]
	}
	if r.object, r.Decided = 0, a.last(); o != nil && o.standing.Exists() {
		r.object, r.Decision = o.Key, correlate.Correlated
	}
	if err := k.saveTracklet(r.key, a); err != nil {
		return err
	}
	if err := k.saveDecision(r); err != nil {
		return err
	}
	return k.write("DELETE FROM catalog_retracted WHERE id = $1", r.key)
}
