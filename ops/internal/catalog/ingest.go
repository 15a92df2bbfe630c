package catalog

import (
	"cmp"
	"database/sql"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// Arrival is a tracklet to ingest.
type Arrival struct {
	ID      string
	Station *measure.Station
	// Detections are in time order. There is at least one.
	Detections []measure.Detection
}

func (a *Arrival) first() pipe.Time { return a.Detections[0].Time }
func (a *Arrival) last() pipe.Time  { return a.Detections[len(a.Detections)-1].Time }

// Ingest decides on tracklets in order, and gives the record of each as it stood just after its own decision.
func (k *Keeper) Ingest(arrivals []Arrival) ([]Tracklet, error) {
	records := make([]Tracklet, len(arrivals))
	return records, k.changeSome(func() error {
		stored, err := k.overlapping(arrivals)
		if err != nil {
			return err
		}
		var fresh []*correlate.Tracklet
		var freshRecords []*Tracklet
		for i, a := range arrivals {
			r := &records[i]
			r.ID, r.Station, r.Detections = a.ID, a.Station, len(a.Detections)
			r.First, r.Last = a.first(), a.last()
			m := stored.match(a)
			if len(m.copies) == 0 && len(m.Detections) > 0 {
				k.lastTracklet++
				t := &correlate.Tracklet{Key: k.lastTracklet}
				t.Detections = m.Detections
				fresh, freshRecords = append(fresh, t), append(freshRecords, r)
				stored.put(t.Key, m.Arrival, nil)
				continue
			}
			// What it repeats may be among the fresh ones.
			if err := k.decide(fresh, freshRecords); err != nil {
				return err
			}
			fresh, freshRecords = nil, nil
			if m.fuller {
				err = k.replace(m, r, stored)
			} else {
				err = k.markDuplicate(m, r)
			}
			if err != nil {
				return err
			}
		}
		return k.decide(fresh, freshRecords)
	})
}

func (k *Keeper) prepare(tracklets []*correlate.Tracklet) error {
	return onAllCores(len(tracklets), func(i int) { k.model.Prepare(tracklets[i]) })
}

// decide adds new tracklets in order. The fits that they are likely to need are made beforehand, on all cores.
func (k *Keeper) decide(tracklets []*correlate.Tracklet, records []*Tracklet) error {
	for len(tracklets) > 0 {
		if err := k.correct(tracklets, records); err != nil {
			return err
		}
		if err := k.holdAround(tracklets[0].Epoch()); err != nil {
			return err
		}
		count, work := k.catalog.Ahead(tracklets)
		if err := onAllCores(count, work); err != nil {
			return err
		}
		for i, t := range tracklets[:count] {
			current, err := k.inspect(t, records[i])
			if current {
				err = k.add(t, records[i])
			}
			if err != nil {
				return err
			}
			if !current {
				count = i
				break
			}
		}
		tracklets, records = tracklets[count:], records[count:]
	}
	return nil
}

// readTracklets reads and prepares the tracklets that meet an SQL condition on t, except those already in memory.
func (k *Keeper) readTracklets(condition string, args ...any) (tracklets []*correlate.Tracklet, err error) {
	byKey := map[int64]*correlate.Tracklet{}
	err = k.tx.each(func(rows *sql.Rows) (err error) {
		t := new(correlate.Tracklet)
		var site int64
		var decision correlate.Decision
		var packed sql.RawBytes
		if err = rows.Scan(&t.Key, &site, &decision, &packed); err != nil || k.catalog.Holds(t.Key) {
			return err
		}
		t.Station, t.Ambiguous = k.sites[site], decision == correlate.Ambiguous
		if t.Station == nil {
			return errDamaged
		}
		t.Detections, err = k.names.unpackDetections(packed)
		tracklets, byKey[t.Key] = append(tracklets, t), t
		return err
	}, `SELECT t.id, t.site, t.decision, d.packed
		FROM catalog_decisions t JOIN catalog_detections d ON d.id = t.id WHERE `+condition, args...)
	if err != nil {
		return nil, err
	}
	err = k.tx.each(func(rows *sql.Rows) error {
		var tracklet, object int64
		err := rows.Scan(&tracklet, &object)
		if t := byKey[tracklet]; t != nil {
			t.Barred = append(t.Barred, object)
		}
		return err
	}, "SELECT tracklet, object FROM catalog_bars")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(tracklets, func(a, b *correlate.Tracklet) int { return cmp.Compare(a.Key, b.Key) })
	return tracklets, k.prepare(tracklets)
}

// add stores a new tracklet, decides on it, and stores the events that follow.
func (k *Keeper) add(t *correlate.Tracklet, r *Tracklet) error {
	if err := k.saveTracklet(t.Key, Arrival{r.ID, t.Station, t.Detections}); err != nil {
		return err
	}
	r.key = t.Key
	events := k.catalog.Add(t)
	k.learn(t, events)
	if err := k.apply(events, r, r.Last); err != nil || !k.catalog.Holds(t.Key) {
		return err
	}
	return k.saveOutline(t)
}

// saveTracklet stores a tracklet's detections under a key.
func (k *Keeper) saveTracklet(key int64, a Arrival) error {
	site, err := k.siteKey(a.Station)
	if err != nil {
		return err
	}
	k.longest = max(k.longest, a.last().Sub(a.first()))
	epoch := (&estimate.Tracklet{Station: a.Station, Detections: a.Detections}).Epoch()
	err = k.write(`INSERT INTO catalog_decisions
		(id, station, tracklet_id, first_time, last_time, epoch, site, detections, decision, reason, decided)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '', '', $5)`,
		key, a.Station.Name, a.ID, a.first(), a.last(), epoch, site, len(a.Detections))
	if err != nil {
		return err
	}
	return k.write("INSERT INTO catalog_detections VALUES ($1, $2)", key, k.names.packDetections(a.Detections))
}

// siteKey gives the key of a station's definition, which it stores unless the catalogue has an identical one.
func (k *Keeper) siteKey(s *measure.Station) (int64, error) {
	if key, ok := k.siteKeys[s]; ok {
		return key, nil
	}
	definition, err := packStation(s)
	if err != nil {
		return 0, err
	}
	var key int64
	if err := k.tx.each(into(&key), "SELECT id FROM catalog_sites WHERE definition = $1", definition); err != nil {
		return 0, err
	}
	if key == 0 {
		key = int64(len(k.sites) + 1)
		err = k.write("INSERT INTO catalog_sites VALUES ($1, $2)", key, definition)
	}
	k.sites[key], k.siteKeys[s] = s, key
	return key, err
}
