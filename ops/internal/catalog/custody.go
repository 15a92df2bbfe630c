package catalog

import (
	"database/sql"
	"maps"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/orbitio/eventrow"
	"orbpipe/pipe"
)

// saveSettled stores manoeuvres that are over.
func (k *Keeper) saveSettled(object int64, manoeuvres []estimate.Manoeuvre) error {
	for i := range manoeuvres {
		if err := k.saveIncident(object, eventrow.OfManoeuvre("", &manoeuvres[i]), Settled); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) saveIncident(object int64, e eventrow.Event, status IncidentStatus) error {
	known := func(x float64) sql.NullFloat64 { return sql.NullFloat64{Float64: x, Valid: !math.IsNaN(x)} }
	return k.write("INSERT INTO catalog_events VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
		object, string(e.Kind), e.Start, e.End, string(status), known(e.Change.X), known(e.Change.Y), known(e.Change.Z))
}

// replaceManoeuvres stores those of an object that was fitted anew.
func (k *Keeper) replaceManoeuvres(object int64, manoeuvres []estimate.Manoeuvre) error {
	if err := k.write("DELETE FROM catalog_events WHERE object = $1 AND event <> 'breakup'", object); err != nil {
		return err
	}
	return k.saveSettled(object, manoeuvres)
}

// inherit gives the incidents, suspects and pieces of a duplicate to the survivor.
func (k *Keeper) inherit(duplicate, survivor int64) error {
	for _, query := range [...]string{
		"UPDATE catalog_events SET object = $2 WHERE object = $1 AND status = 'settled'",
		"UPDATE catalog_suspects SET object = $2 WHERE object = $1",
		"UPDATE catalog_pieces SET parent = $2 WHERE parent = $1",
	} {
		if err := k.write(query, duplicate, survivor); err != nil {
			return err
		}
	}
	return nil
}

// reviewNew seeks the parents and the ghosts of the objects that some events have founded or matured.
func (k *Keeper) reviewNew(events []correlate.Event, now pipe.Time) error {
	var keys []int64
	for i := range events {
		if e := &events[i]; e.Arc != nil && (e.Decision == correlate.Linked || e.Arc.Count == correlate.Mature) {
			keys = append(keys, e.Object)
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		for _, ghost := range k.catalog.Ghosts(key) {
			if err := k.dissolve(k.objects[ghost], cause{time: now, event: Event(Dissolved), other: key}); err != nil {
				return err
			}
		}
		if o := k.objects[key]; o.Arc != nil && !o.Seeded {
			if err := k.trace(o, now); err != nil {
				return err
			}
		}
	}
	return nil
}

// dissolve ends a ghost, and tries its tracklets on the other objects.
func (k *Keeper) dissolve(ghost *object, why cause) error {
	members, err := k.readTracklets("t.object = $1", ghost.Key)
	if err != nil || ghost.Arc == nil {
		return err
	}
	if _, err := k.refit(ghost, nil, why); err != nil {
		return err
	}
	for _, t := range members {
		r := &Tracklet{key: t.Key, Decision: correlate.Pending, Decided: why.time}
		r.Reason = "it was part of the false link " + ghost.id
		if err := k.saveDecision(r); err != nil {
			return err
		}
		k.catalog.Hold(t)
		if err := k.apply(k.catalog.Offer(t), r, why.time); err != nil {
			return err
		}
	}
	return nil
}

// saveProspects renews the incidents that follow from the changed objects' arcs alone: unsettled manoeuvres, and decays.
func (k *Keeper) saveProspects() error {
	var objects []*object
	for _, key := range slices.Sorted(maps.Keys(k.changed)) {
		objects = append(objects, k.changed[key])
	}
	decays := make([]*correlate.Span, len(objects))
	err := onAllCores(len(objects), func(i int) {
		if o := objects[i]; o.Arc != nil && o.standing != Fragmented {
			if window, ok := k.model.Decay(&o.Object); ok {
				decays[i] = &window
			}
		}
	})
	for i := 0; err == nil && i < len(objects); i++ {
		err = k.saveProspect(objects[i], decays[i])
	}
	return err
}

func (k *Keeper) saveProspect(o *object, decay *correlate.Span) error {
	err := k.write("DELETE FROM catalog_events WHERE object = $1 AND status <> $2", o.Key, string(Settled))
	if err != nil || o.Arc == nil {
		return err
	}
	if v, ok := o.Arc.Unsettled(); ok {
		err = k.saveIncident(o.Key, eventrow.OfManoeuvre("", &v), Open)
	}
	if err != nil || decay == nil {
		return err
	}
	return k.saveIncident(o.Key, eventrow.Between("", eventrow.Decay, decay.Start, decay.End), Predicted)
}
