package catalog

import (
	"fmt"
	"strings"

	"orbpipe/ops/internal/astro/correlate"
)

// reason says why a tracklet has no object.
func (k *Keeper) reason(e *correlate.Event) string {
	const mostNamed = 4
	if e.Object != 0 {
		return ""
	}
	if len(e.Others) > mostNamed {
		return fmt.Sprintf("it may be any of %d objects", len(e.Others))
	}
	var ids []string
	for _, key := range e.Others {
		ids = append(ids, k.objects[key].id)
	}
	fits := "it fits " + strings.Join(ids, " and ")
	switch {
	case e.Decision == correlate.Ambiguous:
		return fits
	case e.Hindrance == correlate.Contested:
		return fits + " but so does another tracklet of this pass"
	case e.Hindrance == correlate.Neighbour:
		return fits + " but may be of a neighbour"
	case e.Hindrance == correlate.PoorFit:
		return fits + " poorly and another pass must confirm it"
	case e.Hindrance == correlate.Doubtful:
		return fits + " but another pass must show whether that has manoeuvred"
	case e.Hindrance == correlate.Manoeuvred:
		return fits + " after a manoeuvre that another pass must confirm"
	case e.Tracklet.Station.Quarantined:
		return "it can only join a known object: its station is suspect"
	case e.Tracklet.Doubt != "":
		return "it can only join a known object: " + e.Tracklet.Doubt
	}
	return unknownObject
}

const unknownObject = "it fits no object and makes no certain orbit with other pending tracklets"

// saveSuspect notes the object whose next pass a pending tracklet waits for, or that a new object may be after a
// manoeuvre.
func (k *Keeper) saveSuspect(e *correlate.Event, current *Tracklet) error {
	var object, manoeuvred int64
	switch {
	case e.Hindrance == correlate.Doubtful || e.Hindrance == correlate.PoorFit:
		object = e.Others[0]
	case e.Hindrance == correlate.Manoeuvred:
		object, manoeuvred = e.Others[0], 1
	case e.Decision == correlate.Linked && e.Tracklet.Key == current.key:
		object, manoeuvred = k.catalog.Predecessor(e.Object), 1
	}
	if object == 0 {
		return nil
	}
	return k.write(`INSERT INTO catalog_suspects VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET object = $2, manoeuvred = $3`, e.Tracklet.Key, object, manoeuvred)
}

// overtaken is the SQL that tells whether the object of a suspect s has been seen since its tracklet t.
const overtaken = "EXISTS (SELECT 1 FROM catalog_decisions own WHERE own.object = s.object AND own.epoch >= t.epoch)"

// suspected is the SQL for Object.Suspected, in which o is the object.
const suspected = `EXISTS (SELECT 1 FROM catalog_suspects s JOIN catalog_decisions t ON t.id = s.id
	WHERE s.object = o.id AND s.manoeuvred = 1 AND t.decision <> 'correlated' AND NOT ` + overtaken + ")"

// currentReason is the SQL for the reason of a tracklet t. The stored one is outdated once the pass that it waited for
// has come.
const currentReason = `coalesce(CASE WHEN t.reason LIKE '%another pass must%' THEN
	(SELECT 'it came near ' || near.object_id || ' but later passes did not confirm it'
	FROM catalog_suspects s JOIN catalog_objects near ON near.id = s.object
	WHERE s.id = t.id AND (near.standing = 'dissolved' OR ` + overtaken + `)) END, t.reason)`
