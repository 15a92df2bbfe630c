package catalog

import (
	"cmp"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
)

// markDuplicate completes the record of an arrival that brings nothing new.
func (k *Keeper) markDuplicate(m match, r *Tracklet) error {
	t := slices.Concat(m.copies, m.sharers)[0]
	r.Decision = Duplicate
	switch {
	case t.ID != r.ID:
		r.Reason = "the catalogue has its detections as tracklet " + t.ID
	case len(t.Detections) > r.Detections:
		r.Reason = "the catalogue has a fuller copy"
	}
	return k.tx.each(into(&r.ObjectID),
		"SELECT o.object_id FROM catalog_decisions t JOIN catalog_objects o ON o.id = t.object WHERE t.id = $1", t.key)
}

// replace puts a fuller tracklet in the place of its copies. It refits their objects or, if they had none, tries it anew.
func (k *Keeper) replace(m match, r *Tracklet, stored storedTracklets) error {
	var copies []Tracklet
	for _, t := range m.copies {
		found, err := k.records("t.id = $1", t.key)
		if err != nil {
			return err
		}
		copies = append(copies, found...)
	}
	// It has the newest key, so that none is ever used twice, and the decision of a copy that has an object.
	heir := copies[max(0, slices.IndexFunc(copies, func(t Tracklet) bool { return t.object != 0 }))]
	heir.key = slices.MaxFunc(copies, func(a, b Tracklet) int { return cmp.Compare(a.key, b.key) }).key
	for i := range copies {
		if err := k.remove(copies[i].key, heir.key); err != nil {
			return err
		}
	}
	stored.put(heir.key, m.Arrival, m.copies)
	m.Station = k.watcher.inForce(m.Station, m.first())
	if err := k.saveTracklet(heir.key, m.Arrival); err != nil {
		return err
	}
	if err := k.saveDecision(&heir); err != nil {
		return err
	}
	if err := k.reconsider(&heir, copies, r); err != nil {
		return err
	}
	found, err := k.records("t.id = $1", heir.key)
	if err != nil {
		return err
	}
	now := &found[0]
	r.ObjectID, r.Decision, r.Fit = now.ObjectID, now.Decision, now.Fit
	r.Reason = cmp.Or(now.Reason, "it takes the place of a shorter copy")
	if heir.object != 0 && now.object != 0 {
		r.Decision = correlate.Correlated // even if the copy helped to found the object, this one does not
	}
	return nil
}

// remove deletes a tracklet. Its bars and its place in the history go to another key, which may be its own.
func (k *Keeper) remove(key, heir int64) error {
	k.catalog.Drop(key)
	for _, query := range [...]string{
		"DELETE FROM catalog_residuals WHERE tracklet = $1",
		"DELETE FROM catalog_detections WHERE id = $1",
		"DELETE FROM catalog_decisions WHERE id = $1",
	} {
		if err := k.write(query, key); err != nil {
			return err
		}
	}
	if key == heir {
		return nil
	}
	for _, query := range [...]string{
		"UPDATE catalog_changes SET tracklet = $2 WHERE tracklet = $1",
		`INSERT INTO catalog_bars SELECT CAST($2 AS BIGINT), object FROM catalog_bars WHERE tracklet = $1
		ON CONFLICT DO NOTHING`,
		"DELETE FROM catalog_bars WHERE tracklet = $1 AND tracklet <> $2",
	} {
		if err := k.write(query, key, heir); err != nil {
			return err
		}
	}
	return nil
}

// reconsider brings the objects up to date with a tracklet that an arrival has put in the place of its copies.
func (k *Keeper) reconsider(heir *Tracklet, copies []Tracklet, arrival *Tracklet) error {
	if heir.object == 0 {
		return k.tryAgain(heir, arrival)
	}
	if err := k.holdAround(arrival.Last); err != nil {
		return err
	}
	why, done := cause{time: arrival.Last, event: EventRefitted, tracklet: heir.key}, map[*object]bool{}
	for i := range copies {
		o := k.objects[copies[i].object]
		for o != nil && o.mergedInto != 0 {
			o = k.objects[o.mergedInto]
		}
		if o == nil || !o.standing.Exists() || done[o] {
			continue
		}
		done[o] = true
		if err := k.fetchObjects([]int64{o.Key}); err != nil {
			return err
		}
		if _, err := k.rebuild(o, func(*correlate.Tracklet) bool { return false }, why); err != nil {
			return err
		}
	}
	return nil
}

// tryAgain decides on a pending tracklet as on a new one. One that was unlinked stays so, unless an object takes it.
func (k *Keeper) tryAgain(pending, arrival *Tracklet) error {
	found, err := k.readTracklets("t.id = $1", pending.key)
	if err != nil {
		return err
	}
	t := found[0]
	if err := k.holdAround(t.Epoch()); err != nil {
		return err
	}
	k.catalog.Drop(t.Key)
	t.Ambiguous = false
	r := &Tracklet{key: t.Key}
	err = k.apply(k.catalog.Add(t), r, arrival.Last)
	if err == nil && r.Decision == correlate.Pending && pending.Decision == Unlinked {
		return k.saveDecision(pending)
	}
	return err
}
