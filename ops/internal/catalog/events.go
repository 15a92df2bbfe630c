package catalog

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// firstNumber is the id of the first object that tracklets found. It is clear of the public catalogue's numbers,
// and a two-line element set can hold it and the next 39,998.
const firstNumber = 300_001

// apply stores what has come of one tracklet's turn, and brings that one's record up to date.
func (k *Keeper) apply(events []correlate.Event, turn *Tracklet, now pipe.Time) error {
	for i := range events {
		e := &events[i]
		var err error
		switch {
		case e.Tracklet == nil:
			err = k.merge(k.objects[e.Others[0]], k.objects[e.Object], e.Arc, now)
		case e.Decision == correlate.Correlated:
			err = k.revise(k.objects[e.Object], e.Arc, step{time: now, event: EventCorrelated, tracklet: e.Tracklet.Key})
		case e.Decision == correlate.Linked && k.objects[e.Object] == nil:
			err = k.create(&object{Object: correlate.Object{Key: e.Object, Arc: e.Arc}, id: k.nextNumber()}, "", step{time: now, event: EventLinked, tracklet: turn.key})
		}
		if err == nil && e.Tracklet != nil {
			r := turn
			if e.Tracklet.Key != turn.key {
				r = &Tracklet{key: e.Tracklet.Key}
			}
			r.object, r.Decision, r.Reason, r.Decided, r.Fit = e.Object, e.Decision, k.reason(e), now, e.Fit
			err = k.saveDecision(r)
		}
		if err != nil {
			return err
		}
	}
	for o := k.objects[turn.object]; o != nil; o = k.objects[o.mergedInto] {
		turn.ObjectID = o.id
	}
	return nil
}

func (k *Keeper) nextNumber() string {
	for {
		k.lastNumber++
		if id := strconv.Itoa(k.lastNumber); k.byID[id] == nil {
			return id
		}
	}
}

func (k *Keeper) reason(e *correlate.Event) string {
	const named = 4
	switch {
	case e.Decision == correlate.Pending && e.Tracklet.Doubt != "":
		return "it can only join a known object: " + e.Tracklet.Doubt
	case e.Decision != correlate.Ambiguous:
		return ""
	case len(e.Others) > named:
		return fmt.Sprintf("it may be any of %d objects", len(e.Others))
	}
	var ids []string
	for _, key := range e.Others {
		ids = append(ids, k.objects[key].id)
	}
	return "it fits " + strings.Join(ids, " and ")
}

func (k *Keeper) saveDecision(r *Tracklet) error {
	args := []any{r.key, string(r.Decision), r.Reason, r.Decided, orNull(r.object), orNull(int64(r.Fit.Used)), sql.NullFloat64{Float64: r.Fit.RMS, Valid: r.Fit.Used > 0}}
	for kind := range measure.Kinds {
		s := &r.Fit.Kinds[kind]
		args = append(args, sql.NullFloat64{Float64: s.Mean / kind.ColumnUnit(), Valid: s.Count > 0}, sql.NullFloat64{Float64: s.RMS / kind.ColumnUnit(), Valid: s.Count > 0})
	}
	return k.write(`UPDATE catalog_tracklets SET decision = $2, reason = $3, decided = $4, object = $5, used = $6, rms = $7,
		range_mean = $8, range_rms = $9, azimuth_mean = $10, azimuth_rms = $11, elevation_mean = $12, elevation_rms = $13,
		range_rate_mean = $14, range_rate_rms = $15, azimuth_rate_mean = $16, azimuth_rate_rms = $17,
		elevation_rate_mean = $18, elevation_rate_rms = $19 WHERE id = $1`, args...)
}

// step is a row of an object's history, but for its orbit.
type step struct {
	time            pipe.Time
	event           Event
	tracklet, other int64
}

func (k *Keeper) create(o *object, name string, why step) error {
	k.objects[o.Key], k.byID[o.id] = o, o
	err := k.write("INSERT INTO catalog_objects (id, object_id, name, standing, tracklets, last_change) VALUES ($1, $2, $3, '', 0, 0)", o.Key, o.id, name)
	if err != nil {
		return err
	}
	return k.revise(o, o.Arc, why)
}

// revise gives an object a new arc.
func (k *Keeper) revise(o *object, arc *estimate.Arc, why step) error {
	o.Arc, o.arcChanged, o.standing = arc, true, Active
	return k.note(o, &arc.Estimate, why)
}

// end leaves of an object only its record and its history.
func (k *Keeper) end(o *object, standing Standing, why step) error {
	last := o.Arc
	o.Arc, o.arcChanged, o.standing, why.event = nil, true, standing, Event(standing)
	return k.note(o, &last.Estimate, why)
}

func (k *Keeper) note(o *object, e *estimate.Estimate, why step) error {
	var orbit orbitrow.Orbit
	if err := orbit.SetEstimate(e); err != nil {
		return fmt.Errorf("object %s: %w", o.id, err)
	}
	return k.noteOrbit(o, &orbit, why)
}

// noteOrbit adds to an object's history the orbit that is listed for it from now on.
func (k *Keeper) noteOrbit(o *object, orbit *orbitrow.Orbit, why step) error {
	k.lastChange++
	o.lastChange, k.changed[o.Key] = k.lastChange, o
	r, v := orbit.State.Position, orbit.State.Velocity
	return k.write("INSERT INTO catalog_history VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
		o.lastChange, o.Key, why.time, string(why.event), orNull(why.tracklet), orNull(why.other),
		orbit.State.Epoch, r.X, r.Y, r.Z, v.X, v.Y, v.Z, orbit.Parameters[0], packCovariance(orbit.Covariance))
}

func (k *Keeper) merge(duplicate, left *object, arc *estimate.Arc, now pipe.Time) error {
	duplicate.mergedInto = left.Key
	if err := k.end(duplicate, Merged, step{time: now, other: left.Key}); err != nil {
		return err
	}
	if err := k.write("UPDATE catalog_tracklets SET object = $2 WHERE object = $1", duplicate.Key, left.Key); err != nil {
		return err
	}
	err := k.write("INSERT INTO catalog_bars SELECT tracklet, CAST($2 AS BIGINT) FROM catalog_bars WHERE object = $1 ON CONFLICT DO NOTHING", duplicate.Key, left.Key)
	if err != nil {
		return err
	}
	return k.revise(left, arc, step{time: now, event: EventAbsorbed, other: duplicate.Key})
}

// Seed is an object that is known before any tracklet of it.
type Seed struct {
	ObjectID, Name string
	Estimate       estimate.Estimate
}

// Seed adds the objects whose ids the catalogue lacks. It gives the ids that objects founded on tracklets have taken.
func (k *Keeper) Seed(seeds []Seed) (taken []string, err error) {
	err = k.change(func() error {
		for i := range seeds {
			if o := k.byID[seeds[i].ObjectID]; o == nil {
				if err := k.seed(&seeds[i]); err != nil {
					return err
				}
			} else if !o.Seeded {
				taken = append(taken, o.id)
			}
		}
		return nil
	})
	return taken, err
}

func (k *Keeper) seed(s *Seed) error {
	o := &object{Object: correlate.Object{Key: k.catalog.LastKey + 1, Arc: estimate.Resume(&s.Estimate), Seeded: true}, id: s.ObjectID}
	k.catalog.Put(o.Object)
	if err := k.write("INSERT INTO catalog_arcs VALUES ($1, $2, $2)", o.Key, o.Arc.Encode()); err != nil {
		return err
	}
	return k.create(o, s.Name, step{time: s.Estimate.Epoch, event: EventSeeded})
}
