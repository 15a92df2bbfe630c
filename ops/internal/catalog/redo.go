package catalog

import (
	"database/sql"
	"maps"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// redo gives stored tracklets, in time order, the station that is in force for a declared one. It fits their objects
// anew, and tries again those that are pending.
func (k *Keeper) redo(records []Tracklet, declared *measure.Station, now pipe.Time) error {
	if len(records) == 0 {
		return nil
	}
	redone, since := map[int64]bool{}, earliest(records)
	for i := range records {
		station := k.watcher.inForce(declared, records[i].First)
		if err := k.resite(&records[i], station); err != nil {
			return err
		}
		redone[records[i].key], since = true, min(since, station.Reception(records[i].First))
	}
	k.rereadPending()
	objects := k.objectsOf(records)
	for _, o := range objects {
		if err := k.mend(o, redone, since, cause{time: now, event: EventReprocessed}); err != nil {
			return err
		}
	}
	for i := range records {
		pending, err := k.records("t.id = $1 AND t.object IS NULL", records[i].key)
		if err == nil && len(pending) > 0 {
			k.catalog.Drop(pending[0].key)
			err = k.tryAgain(&pending[0], &Tracklet{Last: now})
		}
		if err != nil {
			return err
		}
	}
	return k.revisit(objects, now)
}

// resite gives a stored tracklet another station.
func (k *Keeper) resite(r *Tracklet, station *measure.Station) error {
	var packed []byte
	if err := k.tx.each(into(&packed), "SELECT packed FROM catalog_detections WHERE id = $1", r.key); err != nil {
		return err
	}
	detections, err := k.names.unpackDetections(packed)
	if err != nil {
		return err
	}
	site, err := k.siteKey(station)
	if err != nil {
		return err
	}
	k.catalog.Drop(r.key)
	epoch := (&estimate.Tracklet{Station: station, Detections: detections}).Epoch()
	return k.write("UPDATE catalog_decisions SET site = $2, epoch = $3, outline = NULL WHERE id = $1", r.key, site, epoch)
}

// objectsOf gives those that the tracklets had, the oldest first.
func (k *Keeper) objectsOf(records []Tracklet) (objects []*object) {
	keys := map[int64]bool{}
	for i := range records {
		keys[records[i].object] = true
	}
	delete(keys, 0)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		objects = append(objects, k.objects[key])
	}
	return objects
}

// earliest gives a time that is no later than any of the tracklets, by their station's clock or by the true one.
func earliest(records []Tracklet) pipe.Time {
	return min(records[0].First, records[0].Station.Reception(records[0].First))
}

// refitSince fits an object anew, if it still exists, after a change to its tracklets from a time on.
func (k *Keeper) refitSince(o *object, since pipe.Time, why cause) error {
	if err := k.fetchObjects([]int64{o.Key}); err != nil || o.Arc == nil {
		return err
	}
	if err := k.holdAround(o.Arc.Estimate.Epoch); err != nil {
		return err
	}
	done, err := k.refitRecent(o, since, why)
	if err == nil && !done {
		_, err = k.rebuild(o, func(*correlate.Tracklet) bool { return false }, why)
	}
	return err
}

// refitRecent spares an old object the fit of its whole history. It starts a little before a time, and the first of those
// tracklets only let the orbit settle. It does nothing unless the object has so many, and all the others fit.
func (k *Keeper) refitRecent(o *object, since pipe.Time, why cause) (done bool, err error) {
	const leadIn, settling = 32, 16 // tracklets
	var epochs []pipe.Time          // the latest first
	err = k.tx.each(func(rows *sql.Rows) error {
		epochs = append(epochs, 0)
		return rows.Scan(&epochs[len(epochs)-1])
	}, "SELECT epoch FROM catalog_decisions WHERE object = $1 AND epoch < $2 ORDER BY epoch DESC LIMIT $3", o.Key, since, leadIn)
	if err != nil || len(epochs) < leadIn {
		return false, err
	}
	const from = "t.object = $1 AND t.epoch >= $2"
	settled := epochs[leadIn-1-settling]
	// An orbit that began under thrust would take that for drag, so the fit starts before any manoeuvre in its way.
	began := pipe.Forever
	err = k.tx.each(into(&began), `SELECT start_time FROM catalog_events WHERE object = $1 AND event IN ('burn', 'thrust')
		AND start_time < $2 AND end_time >= $3 ORDER BY start_time LIMIT 1`, o.Key, settled, epochs[leadIn-1])
	if err != nil {
		return false, err
	}
	if began != pipe.Forever {
		return k.refitRecent(o, began, why)
	}
	members, err := k.readTracklets(from, o.Key, epochs[leadIn-1])
	if err != nil {
		return false, err
	}
	records, err := k.records(from, o.Key, settled)
	if err != nil {
		return false, err
	}
	arc, fits, manoeuvres := k.model.Refit(nil, members)
	if slices.ContainsFunc(records, func(r Tracklet) bool { _, fitted := fits[r.key]; return !fitted }) {
		return false, nil
	}
	err = k.write("DELETE FROM catalog_events WHERE object = $1 AND event <> 'breakup' AND end_time >= $2", o.Key, settled)
	for i := 0; err == nil && i < len(records); i++ {
		records[i].Fit = fits[records[i].key]
		err = k.saveDecision(&records[i])
	}
	if err != nil {
		return false, err
	}
	manoeuvres = slices.DeleteFunc(manoeuvres, func(m estimate.Manoeuvre) bool { return m.End < settled })
	if err := k.saveSettled(o.Key, manoeuvres); err != nil {
		return false, err
	}
	k.catalog.Put(correlate.Object{Key: o.Key, Arc: arc, Seeded: o.Seeded})
	return true, k.revise(o, arc, why)
}

// mend fits an object anew. If redone tracklets founded it, it may be a twin that only their fault had kept apart from
// an older object. It is merged with that, or dissolved if it rests on a quarantined station alone.
func (k *Keeper) mend(o *object, redone map[int64]bool, since pipe.Time, why cause) error {
	if err := k.fetchObjects([]int64{o.Key}); err != nil || o.Arc == nil {
		return err
	}
	var first, last, stations int64
	err := k.tx.each(into(&first, &last, &stations),
		"SELECT min(id), max(id), count(DISTINCT station) FROM catalog_decisions WHERE object = $1", o.Key)
	if err != nil {
		return err
	}
	if o.Seeded || !redone[first] {
		return k.refitSince(o, since, why)
	}
	ends, err := k.readTracklets("t.id IN ($1, $2)", first, last)
	if err != nil {
		return err
	}
	elder := k.objects[k.catalog.Elder(o.Key, ends...)]
	switch {
	case elder != nil:
		k.catalog.Remove(o.Key)
		if err := k.merge(o, elder, elder.Arc, why.time); err != nil {
			return err
		}
		o = elder
	case stations == 1 && ends[0].Station.Quarantined:
		return k.dissolve(o, why)
	}
	return k.refitSince(o, since, why)
}

// revisit offers mended objects the pending tracklets near them, which their spoilt orbits may have turned away.
func (k *Keeper) revisit(objects []*object, now pipe.Time) error {
	for _, o := range objects {
		if o.Arc == nil {
			continue
		}
		if err := k.holdAround(o.Arc.Estimate.Epoch); err != nil {
			return err
		}
		if err := k.apply(k.catalog.Revisit(o.Key), new(Tracklet), now); err != nil {
			return err
		}
	}
	return nil
}
