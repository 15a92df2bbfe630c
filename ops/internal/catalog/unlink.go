package catalog

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/pipe"
)

// TrackletName picks out a tracklet. Station and First tell apart those with one ID; empty and pipe.NoTime match any.
type TrackletName struct {
	ID, Station string
	First       pipe.Time
}

// UnlinkTracklet takes a tracklet from its object for good, and refits the object. Other tracklets that then misfit
// leave too. It gives all that have left, after trying each on the other objects.
func (k *Keeper) UnlinkTracklet(name TrackletName) (left []Tracklet, err error) {
	err = k.change(func() error {
		r, err := k.find(name)
		if err != nil {
			return err
		}
		if r.object == 0 {
			return fmt.Errorf("tracklet %q belongs to no object", name.ID)
		}
		left, err = k.unlink(k.objects[r.object], r.key)
		return err
	})
	return left, err
}

// UnlinkObject is UnlinkTracklet for all of an object's tracklets.
func (k *Keeper) UnlinkObject(id string) (left []Tracklet, err error) {
	err = k.change(func() error {
		key, err := k.tx.objectKey(id)
		if err != nil {
			return err
		}
		o := k.objects[key]
		if o.Arc == nil {
			return fmt.Errorf("object %s is %s", id, o.standing)
		}
		left, err = k.unlink(o, 0)
		return err
	})
	return left, err
}

// records gives the tracklets that meet an SQL condition on t.
func (k *Keeper) records(condition string, args ...any) (records []Tracklet, err error) {
	err = k.tx.each(func(rows *sql.Rows) error {
		r, err := k.names.scanTracklet(rows, k.sites)
		if err == nil {
			records = append(records, *r)
		}
		return err
	}, k.names.selectTracklets()+" WHERE "+condition+" ORDER BY t.first_time, t.id", args...)
	return records, err
}

func (k *Keeper) find(name TrackletName) (*Tracklet, error) {
	found, err := k.records("t.tracklet_id = $1", name.ID)
	found = slices.DeleteFunc(found, func(r Tracklet) bool {
		return name.Station != "" && !strings.EqualFold(name.Station, r.Station.Name) ||
			name.First != pipe.NoTime && name.First != r.First
	})
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("there is no such tracklet as %q", name.ID)
	case len(found) > 1:
		return nil, pipe.Usagef("%d tracklets have the id %q: choose one, as with --station %q --start %s",
			len(found), name.ID, found[0].Station.Name, found[0].First)
	}
	return &found[0], nil
}

// unlink takes one tracklet from an object or, where wrong is zero, all.
func (k *Keeper) unlink(o *object, wrong int64) ([]Tracklet, error) {
	barred := func(t *correlate.Tracklet) bool { return wrong == 0 || t.Key == wrong }
	return k.rebuild(o, barred, cause{time: o.Arc.Estimate.Epoch, event: EventUnlinked, tracklet: wrong})
}

// rebuild fits an object anew to its stored tracklets, except the barred. It gives all that have left it.
func (k *Keeper) rebuild(o *object, barred func(*correlate.Tracklet) bool, why cause) ([]Tracklet, error) {
	records, err := k.records("t.object = $1", o.Key)
	if err != nil {
		return nil, err
	}
	members, err := k.readTracklets("t.object = $1", o.Key)
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(slices.Clone(members), barred)
	fits, err := k.refit(o, kept, why)
	if err != nil {
		return nil, err
	}
	var left []Tracklet
	for _, r := range records {
		t := members[slices.IndexFunc(members, func(t *correlate.Tracklet) bool { return t.Key == r.key })]
		var stays bool
		r.Fit, stays = fits[r.key]
		if stays {
			err = k.saveDecision(&r)
		} else {
			err = k.release(o, t, &r, barred(t), why)
			left = append(left, r)
		}
		if err != nil {
			return nil, err
		}
	}
	k.rereadPending() // with those that have left
	return left, nil
}

// refit fits an object to these tracklets alone, or dissolves it. It gives the fit of each that stays, by key.
func (k *Keeper) refit(o *object, members []*correlate.Tracklet, why cause) (map[int64]correlate.Fit, error) {
	var seed *estimate.Arc
	if o.Seeded {
		var packed []byte
		if err := k.tx.each(into(&packed), "SELECT seed FROM catalog_arcs WHERE id = $1", o.Key); err != nil {
			return nil, err
		}
		var err error
		if seed, err = k.model.DecodeArc(packed); err != nil {
			return nil, errors.Join(errDamaged, err)
		}
	}
	arc, fits, manoeuvres := k.model.Refit(seed, members)
	if err := k.replaceManoeuvres(o.Key, manoeuvres); err != nil {
		return nil, err
	}
	if arc == nil {
		k.catalog.Remove(o.Key)
		return nil, k.end(o, Dissolved, why)
	}
	k.catalog.Put(correlate.Object{Key: o.Key, Arc: arc, Seeded: o.Seeded})
	return fits, k.revise(o, arc, why)
}

// release makes a tracklet pending, and tries it on the other objects.
func (k *Keeper) release(from *object, t *correlate.Tracklet, r *Tracklet, barred bool, why cause) error {
	r.object, r.ObjectID, r.Decided = 0, "", why.time
	r.Decision, r.Reason = correlate.Pending, "it no longer fitted "+from.id+" once another was taken from it"
	if why.event == EventRefitted {
		r.Reason = "it did not fit " + from.id + " once that had a fuller copy of a tracklet"
	}
	if why.event == EventReprocessed {
		r.Reason = "it no longer fitted " + from.id + " once a station's biases had changed"
	}
	if barred {
		r.Decision, r.Reason, t.Barred = Unlinked, "it was taken from "+from.id, append(t.Barred, from.Key)
		if err := k.write("INSERT INTO catalog_bars VALUES ($1, $2) ON CONFLICT DO NOTHING", r.key, from.Key); err != nil {
			return err
		}
	}
	if err := k.saveDecision(r); err != nil {
		return err
	}
	return k.apply(k.catalog.Offer(t), r, why.time)
}
