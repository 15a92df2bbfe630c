package catalog

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// firstNumber is the id of the first object that is founded on tracklets. It lies above the public catalogue's
// numbers, and a two-line element set can hold it and the next 39,998.
const firstNumber = 300_001

// apply stores the events that one tracklet has caused, and brings its record up to date.
func (k *Keeper) apply(events []correlate.Event, current *Tracklet, now pipe.Time) error {
	for i := range events {
		e := &events[i]
		var err error
		switch {
		case e.Tracklet == nil:
			err = k.merge(k.objects[e.Others[0]], k.objects[e.Object], e.Arc, now)
		case e.Decision == correlate.Correlated:
			why := cause{time: now, event: EventCorrelated, tracklet: e.Tracklet.Key}
			err = k.revise(k.objects[e.Object], e.Arc, why)
		case e.Decision == correlate.Linked && k.objects[e.Object] == nil:
			o := &object{Object: correlate.Object{Key: e.Object, Arc: e.Arc}, id: k.nextNumber()}
			err = k.create(o, "", cause{time: now, event: EventLinked, tracklet: current.key})
		}
		if err == nil && e.Tracklet != nil {
			r := current
			if e.Tracklet.Key != current.key {
				r = &Tracklet{key: e.Tracklet.Key}
			}
			r.object, r.Decision, r.Reason, r.Decided, r.Fit = e.Object, e.Decision, k.reason(e), now, e.Fit
			err = k.saveDecision(r)
		}
		if err == nil {
			err = k.saveSuspect(e, current)
		}
		if err == nil {
			err = k.saveSettled(e.Object, e.Manoeuvres)
		}
		if err != nil {
			return err
		}
	}
	for o := k.objects[current.object]; o != nil; o = k.objects[o.mergedInto] {
		current.ObjectID = o.id
	}
	return k.reviewNew(events, now)
}

func (k *Keeper) nextNumber() string {
	for {
		k.lastNumber++
		if id := strconv.Itoa(k.lastNumber); k.byID[id] == nil {
			return id
		}
	}
}

// saveDecision stores a tracklet's object and fit.
func (k *Keeper) saveDecision(r *Tracklet) error {
	err := k.write(`UPDATE catalog_decisions SET decision = $2, reason = $3, decided = $4, object = $5, used = $6, rms = $7
		WHERE id = $1`, r.key, string(r.Decision), r.Reason, r.Decided, orNull(r.object), orNull(int64(r.Fit.Used)),
		sql.NullFloat64{Float64: r.Fit.RMS, Valid: r.Fit.Used > 0})
	if err != nil {
		return err
	}
	if err := k.write("DELETE FROM catalog_residuals WHERE tracklet = $1", r.key); err != nil {
		return err
	}
	// One statement takes all kinds, since each costs a round trip to a server.
	var rows []string
	args := []any{r.key}
	for id, kind := range k.names.kinds {
		if s, unit := &r.Fit.Kinds[kind], kind.ColumnUnit(); s.Count > 0 {
			args = append(args, s.Mean/unit, s.RMS/unit)
			rows = append(rows, fmt.Sprintf("($1, %d, $%d, $%d)", id, len(args)-1, len(args)))
		}
	}
	if rows == nil {
		return nil
	}
	return k.write("INSERT INTO catalog_residuals VALUES "+strings.Join(rows, ", "), args...)
}

// cause says when and why an object changed. Its keys are zero where no tracklet or other object had a part.
type cause struct {
	time            pipe.Time
	event           Event
	tracklet, other int64
}

func (k *Keeper) create(o *object, name string, why cause) error {
	k.objects[o.Key], k.byID[o.id] = o, o
	err := k.write(`INSERT INTO catalog_objects (id, object_id, name, standing, tracklets, last_change)
		VALUES ($1, $2, $3, '', 0, 0)`, o.Key, o.id, name)
	if err != nil {
		return err
	}
	return k.revise(o, o.Arc, why)
}

// revise gives an object a new arc.
func (k *Keeper) revise(o *object, arc *estimate.Arc, why cause) error {
	o.Fragmented = o.StaysFragmented(arc)
	o.Arc, o.arcChanged, o.standing = arc, true, Active
	if o.Fragmented {
		o.standing = Fragmented
	}
	return k.recordEstimate(o, &arc.Estimate, why)
}

// end drops the arc of a merged or dissolved object. Its record and its history stay.
func (k *Keeper) end(o *object, standing Standing, why cause) error {
	last := o.Arc
	o.Arc, o.arcChanged, o.standing, why.event = nil, true, standing, Event(standing)
	return k.recordEstimate(o, &last.Estimate, why)
}

func (k *Keeper) recordEstimate(o *object, e *estimate.Estimate, why cause) error {
	var orbit orbitrow.Orbit
	if err := orbit.SetEstimate(e); err != nil {
		return fmt.Errorf("object %s: %w", o.id, err)
	}
	return k.recordOrbit(o, &orbit, why)
}

// recordOrbit adds an orbit to an object's history, and makes it the one that is listed.
func (k *Keeper) recordOrbit(o *object, orbit *orbitrow.Orbit, why cause) error {
	k.lastChange++
	o.lastChange, k.changed[o.Key] = k.lastChange, o
	var places []int // in the model, of each of the catalogue's parameters
	for id, p := range k.names.parameters {
		places = append(places, k.model.Force.Parameters.Index(p.Name))
		err := k.write("INSERT INTO catalog_estimates VALUES ($1, $2, $3)", o.lastChange, id, orbit.Parameters[places[id]])
		if err != nil {
			return err
		}
	}
	r, v := orbit.State.Position, orbit.State.Velocity
	return k.write(
		"INSERT INTO catalog_changes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
		o.lastChange, o.Key, why.time, string(why.event), orNull(why.tracklet), orNull(why.other),
		orbit.State.Epoch, r.X, r.Y, r.Z, v.X, v.Y, v.Z, packCovariance(orbit.Covariance, places),
		int(orbit.Covariance.NoiseLevel))
}

// merge gives a duplicate's tracklets, and the bars against it, to the survivor.
func (k *Keeper) merge(duplicate, survivor *object, arc *estimate.Arc, now pipe.Time) error {
	duplicate.mergedInto = survivor.Key
	if err := k.end(duplicate, Merged, cause{time: now, other: survivor.Key}); err != nil {
		return err
	}
	err := k.write("UPDATE catalog_decisions SET object = $2 WHERE object = $1", duplicate.Key, survivor.Key)
	if err != nil {
		return err
	}
	err = k.write(`INSERT INTO catalog_bars SELECT tracklet, CAST($2 AS BIGINT) FROM catalog_bars WHERE object = $1
		ON CONFLICT DO NOTHING`, duplicate.Key, survivor.Key)
	if err != nil {
		return err
	}
	if err := k.inherit(duplicate.Key, survivor.Key); err != nil {
		return err
	}
	return k.revise(survivor, arc, cause{time: now, event: EventAbsorbed, other: duplicate.Key})
}

// Seed is an object that is known before any tracklet of it.
type Seed struct {
	ObjectID, Name string
	Estimate       estimate.Estimate
}

// Seed adds the objects whose ids the catalogue lacks.
// It gives the ids of those that were left out because an object founded on tracklets has the same.
func (k *Keeper) Seed(seeds []Seed) (taken []string, err error) {
	err = k.changeSome(func() error {
		for i := range seeds {
			var err error
			if o := k.byID[seeds[i].ObjectID]; o == nil {
				err = k.seed(&seeds[i])
			} else if number, _ := strconv.Atoi(o.id); number >= firstNumber { // any other id is a seed's
				err = k.fetchObjects([]int64{o.Key})
				if !o.Seeded {
					taken = append(taken, o.id)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return taken, err
}

func (k *Keeper) seed(s *Seed) error {
	o := &object{id: s.ObjectID}
	o.Key, o.Arc, o.Seeded = k.catalog.LastKey+1, estimate.Resume(&s.Estimate), true
	k.catalog.Put(o.Object)
	if err := k.write("INSERT INTO catalog_arcs VALUES ($1, $2, $2)", o.Key, o.Arc.Encode()); err != nil {
		return err
	}
	return k.create(o, s.Name, cause{time: s.Estimate.Epoch, event: EventSeeded})
}
