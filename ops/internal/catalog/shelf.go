package catalog

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/pipe"
)

// shelf reads objects' arcs and pending tracklets when the catalogue asks for them.
type shelf struct {
	keeper *Keeper
	days   map[pipe.Time]*heldDay // by their starts
	err    error                  // the first
}

// heldDay is a day whose pending tracklets the catalogue knows.
type heldDay struct {
	lastUse int64 // the key of the newest tracklet at that time
	current bool  // none has become pending without the catalogue's knowledge
}

// FetchObjects implements correlate.Shelf.
func (s *shelf) FetchObjects(keys []int64) {
	if s.err == nil {
		s.err = s.keeper.fetchObjects(keys)
	}
}

// FetchPending implements correlate.Shelf.
func (s *shelf) FetchPending(keys []int64) {
	if s.err == nil {
		_, s.err = s.keeper.fetchPending(keys)
	}
}

// fetchSize is how many rows one query fetches.
const fetchSize = 64

// amongKeys gives an SQL list and its arguments. All have the same length, so that one prepared statement serves.
func amongKeys(keys []int64) (list string, args []any) {
	marks := make([]string, fetchSize)
	for i := range marks {
		marks[i], args = "$"+strconv.Itoa(i+1), append(args, keys[min(i, len(keys)-1)])
	}
	return "(" + strings.Join(marks, ", ") + ")", args
}

// shelveObjects reads every object's record. It fetches those without an outline, as of an older catalogue.
func (k *Keeper) shelveObjects() error {
	var unknown []int64
	err := k.tx.each(func(rows *sql.Rows) error {
		o := new(object)
		var outline sql.RawBytes
		if err := rows.Scan(&o.Key, &o.id, &o.standing, &o.mergedInto, &o.lastChange, &outline); err != nil {
			return err
		}
		k.objects[o.Key], k.byID[o.id], k.catalog.LastKey = o, o, max(k.catalog.LastKey, o.Key)
		o.shelved = o.standing.Exists()
		if o.shelved && !k.catalog.ShelveObject(o.Key, outline) {
			unknown = append(unknown, o.Key)
		}
		return nil
	}, "SELECT id, object_id, standing, coalesce(merged_into, 0), last_change, outline FROM catalog_objects")
	if err == nil {
		err = k.fetchObjects(unknown)
	}
	for i := 0; err == nil && i < len(unknown); i++ {
		err = k.tx.run("UPDATE catalog_objects SET outline = $2 WHERE id = $1", unknown[i], k.catalog.ObjectOutline(unknown[i]))
	}
	return err
}

// fetchObjects reads the arcs of those objects that are shelved.
func (k *Keeper) fetchObjects(keys []int64) error {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key int64) bool { return !k.objects[key].shelved })
	for some := range slices.Chunk(keys, fetchSize) {
		list, args := amongKeys(some)
		err := k.tx.each(k.fetchObject, "SELECT id, seed IS NOT NULL, arc FROM catalog_arcs WHERE id IN "+list, args...)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(some, func(key int64) bool { return k.objects[key].shelved }) {
			return errDamaged
		}
	}
	return nil
}

func (k *Keeper) fetchObject(rows *sql.Rows) (err error) {
	var key int64
	var seeded bool
	var arc sql.RawBytes
	if err := rows.Scan(&key, &seeded, &arc); err != nil {
		return err
	}
	o := k.objects[key]
	if o.Arc, err = k.model.DecodeArc(arc); err != nil {
		return fmt.Errorf("object %s: %w", o.id, err)
	}
	o.Seeded, o.Fragmented, o.shelved = seeded, o.standing == Fragmented, false
	k.catalog.Put(o.Object)
	return nil
}

// fetchPending reads and prepares pending tracklets, and hands them to the catalogue.
func (k *Keeper) fetchPending(keys []int64) (fetched []*correlate.Tracklet, err error) {
	for some := range slices.Chunk(keys, fetchSize) {
		list, args := amongKeys(some)
		tracklets, err := k.readTracklets("t.id IN "+list, args...)
		if err != nil {
			return nil, err
		}
		for _, t := range tracklets {
			k.catalog.Hold(t)
		}
		fetched = append(fetched, tracklets...)
	}
	return fetched, nil
}

// holdAround makes known to the catalogue the pending tracklets that a tracklet at t may be linked with. It drops those
// of days that have long been of no use.
func (k *Keeper) holdAround(t pipe.Time) error {
	const day, needed = pipe.Time(24 * time.Hour), correlate.Horizon + time.Hour
	const unused = 10_000 // tracklets
	from := t.Add(-needed)
	for start := from - (from%day+day)%day; start <= t.Add(needed); start += day {
		held := cmp.Or(k.shelf.days[start], new(heldDay))
		if !held.current {
			if err := k.shelvePending(start, start+day); err != nil {
				return err
			}
		}
		k.shelf.days[start], held.lastUse, held.current = held, k.lastTracklet, true
	}
	for start, held := range k.shelf.days {
		if k.lastTracklet-held.lastUse > unused {
			k.catalog.Forget(start, start+day)
			delete(k.shelf.days, start)
		}
	}
	return nil
}

// rereadPending makes holdAround look for tracklets that have become pending.
func (k *Keeper) rereadPending() {
	for _, held := range k.shelf.days {
		held.current = false
	}
}

// shelvePending reads the outlines of the pending tracklets in a span. It fetches those that have none, or are barred.
func (k *Keeper) shelvePending(from, to pipe.Time) error {
	var unknown []int64
	err := k.tx.each(func(rows *sql.Rows) error {
		var key int64
		var outline sql.RawBytes
		err := rows.Scan(&key, &outline)
		if err == nil && !k.catalog.ShelvePending(key, outline) {
			unknown = append(unknown, key)
		}
		return err
	}, `SELECT id, CASE WHEN id NOT IN (SELECT tracklet FROM catalog_bars) THEN outline END FROM catalog_decisions
		WHERE object IS NULL AND epoch >= $1 AND epoch < $2`, from, to)
	if err != nil {
		return err
	}
	fetched, err := k.fetchPending(unknown)
	for i := 0; err == nil && i < len(fetched); i++ {
		err = k.saveOutline(fetched[i])
	}
	return err
}

// saveOutline stores that of a pending tracklet. It tells other writers nothing new, so it needs no revision.
func (k *Keeper) saveOutline(t *correlate.Tracklet) error {
	return k.tx.run("UPDATE catalog_decisions SET outline = $2 WHERE id = $1", t.Key, t.Outline())
}
