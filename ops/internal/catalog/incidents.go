package catalog

import (
	"database/sql"
	"math"

	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/eventrow"
	"orbpipe/pipe"
)

// Incident is a burn, a spell of thrust, a break-up or a decay. Its Change is NaN where there is none, or none yet.
type Incident struct {
	eventrow.Event
	Status IncidentStatus
	// Pieces are the ids of the objects that a break-up has left, the oldest first.
	Pieces []string
}

// IncidentStatus says whether later tracklets may still change an incident.
type IncidentStatus string

// The statuses.
const (
	Settled    IncidentStatus = "settled"    // it is over, and its times and size are known
	Open       IncidentStatus = "open"       // the engine still runs, or too little has been seen since the manoeuvre
	Unfinished IncidentStatus = "unfinished" // it was open when its object was last seen, and that is no longer active
	Predicted  IncidentStatus = "predicted"  // it lies after the object's last tracklet
)

// currentStatus is the SQL for the status of an event e of an object o.
const currentStatus = "CASE WHEN e.status = 'open' AND o.standing <> 'active' THEN 'unfinished' ELSE e.status END"

// notOfBreakup leaves out the push that a break-up gives the piece that carries on under the parent's id.
const notOfBreakup = `(e.event IN ('breakup', 'decay') OR NOT EXISTS (SELECT 1 FROM catalog_events b
	WHERE b.object = e.object AND b.event = 'breakup' AND b.start_time <= e.end_time AND e.start_time <= b.end_time))`

// Incidents gives those of the selected objects, in the order of their starts.
func (v *View) Incidents(s Selection, each func(*Incident) error) error {
	where, err := v.where(s, "e.object")
	if err != nil {
		return err
	}
	type breakup struct {
		parent string
		start  pipe.Time
	}
	pieces := map[breakup][]string{}
	err = v.tx.each(func(rows *sql.Rows) error {
		var of breakup
		var id string
		err := rows.Scan(&of.parent, &of.start, &id)
		pieces[of] = append(pieces[of], id)
		return err
	}, `SELECT parent.object_id, p.breakup, o.object_id FROM catalog_pieces p
		JOIN catalog_objects o ON o.id = p.id JOIN catalog_objects parent ON parent.id = p.parent
		WHERE p.breakup IS NOT NULL AND o.standing NOT IN ('merged', 'dissolved') ORDER BY p.id`)
	if err != nil {
		return v.store.fault(err)
	}
	query := `SELECT o.object_id, e.event, e.start_time, e.end_time, ` + currentStatus + `,
		e.dv_radial, e.dv_along, e.dv_across FROM catalog_events e JOIN catalog_objects o ON o.id = e.object AND ` +
		notOfBreakup + where + " ORDER BY e.start_time, e.object, e.event"
	return visit(v, query, func(rows *sql.Rows) (*Incident, error) {
		e := new(Incident)
		var radial, along, across sql.NullFloat64
		err := rows.Scan(&e.ObjectID, &e.Kind, &e.Start, &e.End, &e.Status, &radial, &along, &across)
		if e.Change = (vec.V3{X: radial.Float64, Y: along.Float64, Z: across.Float64}); !along.Valid {
			e.Change = e.Change.Scale(math.NaN())
		}
		if e.Kind == eventrow.Breakup {
			e.Pieces = pieces[breakup{e.ObjectID, e.Start}]
		}
		return e, err
	}, func(e *Incident) error {
		if e.Kind == eventrow.Breakup && len(e.Pieces) < tuning.FewestPieces {
			return nil // its pieces have been dissolved
		}
		return each(e)
	})
}
