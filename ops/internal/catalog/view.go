package catalog

import (
	"database/sql"
	"fmt"
	"strings"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/orbitrow"
)

// View reads a catalogue. The functions that it calls own the records that they get, and must not use the view.
type View struct {
	tx    *transaction
	store *Store
}

// Selection narrows what is read. The zero value is everything.
type Selection struct {
	// ObjectID is one object's.
	ObjectID string
	// Pending is the tracklets that have no object.
	Pending bool
}

// where gives the condition on a column of object keys.
func (v *View) where(s Selection, column string) (string, error) {
	switch {
	case s.Pending:
		return " WHERE " + column + " IS NULL", nil
	case s.ObjectID == "":
		return "", nil
	}
	var key int64
	if err := v.tx.each(into(&key), "SELECT id FROM catalog_objects WHERE object_id = $1", s.ObjectID); err != nil {
		return "", err
	} else if key == 0 {
		return "", fmt.Errorf("there is no object %q", s.ObjectID)
	}
	return fmt.Sprintf(" WHERE %s = %d", column, key), nil
}

// visit runs a query, and names the catalogue in any error but those of each.
func visit[T any](v *View, query string, scan func(*sql.Rows) (*T, error), each func(*T) error) error {
	var own error
	err := v.tx.each(func(rows *sql.Rows) error {
		record, err := scan(rows)
		if err != nil {
			return err
		}
		own = each(record)
		return own
	}, query)
	if own != nil {
		return own
	}
	return v.store.fault(err)
}

// sites gives the stations by key.
func (t *transaction) sites() (map[int64]*measure.Station, error) {
	sites := map[int64]*measure.Station{}
	return sites, t.each(func(rows *sql.Rows) (err error) {
		var key int64
		var text string
		if err = rows.Scan(&key, &text); err == nil {
			sites[key], err = unpackStation(text)
		}
		return err
	}, "SELECT id, definition FROM catalog_sites")
}

// fitColumns gives the names of a tracklet's columns that hold its correlate.Fit.
func fitColumns() []string {
	names := []string{"used", "rms"}
	for kind := range measure.Kinds {
		names = append(names, kind.String()+"_mean", kind.String()+"_rms")
	}
	return names
}

// selectTracklets is the query that scanTracklet reads, with t for the tracklets.
func selectTracklets() string {
	return `SELECT t.id, t.tracklet_id, t.site, t.first_time, t.last_time, t.detections, coalesce(t.object, 0), coalesce(o.object_id, ''),
		t.decision, t.reason, t.decided, t.` + strings.Join(fitColumns(), ", t.") + `
		FROM catalog_tracklets t LEFT JOIN catalog_objects o ON o.id = t.object`
}

func scanTracklet(rows *sql.Rows, sites map[int64]*measure.Station) (*Tracklet, error) {
	t := new(Tracklet)
	var site int64
	var fit [2 + 2*measure.Kinds]sql.NullFloat64
	targets := []any{&t.key, &t.ID, &site, &t.First, &t.Last, &t.Detections, &t.object, &t.ObjectID, &t.Decision, &t.Reason, &t.Decided}
	for i := range fit {
		targets = append(targets, &fit[i])
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, err
	}
	if t.Station = sites[site]; t.Station == nil {
		return nil, errDamaged
	}
	t.Fit.Used, t.Fit.RMS = int(fit[0].Float64), fit[1].Float64
	for kind := range measure.Kinds {
		if mean, rms := fit[2+2*kind], fit[3+2*kind]; mean.Valid {
			t.Fit.Kinds[kind] = correlate.Scatter{Count: t.Fit.Used, Mean: mean.Float64 * kind.ColumnUnit(), RMS: rms.Float64 * kind.ColumnUnit()}
		}
	}
	return t, nil
}

// Tracklets gives them in the order of their first detections.
func (v *View) Tracklets(s Selection, each func(*Tracklet) error) error {
	where, err := v.where(s, "t.object")
	if err != nil {
		return v.store.fault(err)
	}
	return v.tracklets(where+" ORDER BY t.first_time, t.id", each)
}

func (v *View) tracklets(clauses string, each func(*Tracklet) error) error {
	sites, err := v.tx.sites()
	if err != nil {
		return v.store.fault(err)
	}
	return visit(v, selectTracklets()+clauses, func(rows *sql.Rows) (*Tracklet, error) { return scanTracklet(rows, sites) }, each)
}

const orbitColumns = "h.epoch, h.x, h.y, h.z, h.vx, h.vy, h.vz, h.drag, h.covariance"

// scanOrbit reads orbitColumns, which follow those of the other targets.
func scanOrbit(rows *sql.Rows, o *orbitrow.Orbit, targets ...any) (err error) {
	var covariance sql.RawBytes
	r, v := &o.State.Position, &o.State.Velocity
	if err = rows.Scan(append(targets, &o.State.Epoch, &r.X, &r.Y, &r.Z, &v.X, &v.Y, &v.Z, &o.Parameters[0], &covariance)...); err != nil {
		return err
	}
	o.Status, o.Given[0] = orbitrow.OK, true
	o.Covariance, err = unpackCovariance(covariance)
	return err
}

// Objects gives them of any standing, the oldest first. Only an active one's orbit has the status OK.
func (v *View) Objects(s Selection, each func(*Object) error) error {
	where, err := v.where(s, "o.id")
	if err != nil {
		return v.store.fault(err)
	}
	latest := map[string]*Tracklet{}
	err = v.tracklets(" WHERE t.id IN (SELECT last_tracklet FROM catalog_objects o"+where+")", func(t *Tracklet) error {
		latest[t.ObjectID] = t
		return nil
	})
	if err != nil {
		return err
	}
	query := `SELECT o.object_id, o.name, o.standing, coalesce(m.object_id, ''), o.tracklets, ` + orbitColumns + ` FROM catalog_objects o
		JOIN catalog_history h ON h.id = o.last_change LEFT JOIN catalog_objects m ON m.id = o.merged_into` + where + " ORDER BY o.id"
	return visit(v, query, func(rows *sql.Rows) (*Object, error) {
		o := new(Object)
		err := scanOrbit(rows, &o.Orbit, &o.ObjectID, &o.Name, &o.Standing, &o.MergedInto, &o.Tracklets)
		if o.Last = latest[o.ObjectID]; o.Last != nil {
			o.TrackletID, o.Station = o.Last.ID, o.Last.Station.Name
		}
		if o.Standing != Active {
			o.Status, o.Reason = orbitrow.Poor, "the object is "+string(o.Standing)
		}
		if o.Standing == Merged {
			o.Reason += " into " + o.MergedInto
		}
		return o, err
	}, each)
}

// History gives the changes to objects, in the order in which they were made.
func (v *View) History(s Selection, each func(*Change) error) error {
	where, err := v.where(s, "h.object")
	if err != nil {
		return v.store.fault(err)
	}
	query := `SELECT h.time, h.event, o.object_id, coalesce(t.tracklet_id, ''), coalesce(t.station, ''), coalesce(m.object_id, ''), ` + orbitColumns + `
		FROM catalog_history h JOIN catalog_objects o ON o.id = h.object LEFT JOIN catalog_tracklets t ON t.id = h.tracklet
		LEFT JOIN catalog_objects m ON m.id = h.other` + where + " ORDER BY h.id"
	return visit(v, query, func(rows *sql.Rows) (*Change, error) {
		c := new(Change)
		return c, scanOrbit(rows, &c.Orbit, &c.Time, &c.Event, &c.ObjectID, &c.TrackletID, &c.Station, &c.Other)
	}, each)
}
