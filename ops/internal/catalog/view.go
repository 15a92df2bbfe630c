package catalog

import (
	"cmp"
	"database/sql"
	"fmt"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/orbitio/orbitrow"
)

// View reads a catalogue. Its callbacks may keep the records that they get, but must not use the view.
type View struct {
	tx    *transaction
	store *Store
	names names
}

// Parameters gives the names, units and owners of the parameters of the view's orbits, in their order.
func (v *View) Parameters() parameter.List { return v.names.parameters }

// Selection narrows what is read. The zero value is everything.
type Selection struct {
	// ObjectID selects one object, or its tracklets or changes.
	ObjectID string
	// Pending selects the tracklets that have no object.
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
	key, err := v.tx.objectKey(s.ObjectID)
	return fmt.Sprintf(" WHERE %s = %d", column, key), v.store.fault(err)
}

// objectKey finds an object by its id or else by its number as a two-line element set has it, such as W0001.
func (t *transaction) objectKey(id string) (key int64, err error) {
	const query = "SELECT id FROM catalog_objects WHERE object_id = $1"
	err = t.each(into(&key), query, id)
	if number, ok := formats.CatalogueNumber(id); ok && err == nil && key == 0 {
		err = t.each(into(&key), query, number)
	}
	if err == nil && key == 0 {
		err = fmt.Errorf("there is no object %q", id)
	}
	return key, err
}

// visit passes each row of a query to the callback each. Errors that do not come from that name the catalogue.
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
	return cmp.Or(own, v.store.fault(err))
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

// selectTracklets gives the query that scanTracklet reads, in which t is the tracklet.
func (n *names) selectTracklets() string {
	var columns, joins string
	for id := range n.kinds {
		columns += fmt.Sprintf(", r%[1]d.mean, r%[1]d.rms", id)
		joins += fmt.Sprintf(" LEFT JOIN catalog_residuals r%[1]d ON r%[1]d.tracklet = t.id AND r%[1]d.kind = %[1]d", id)
	}
	return `SELECT t.id, t.tracklet_id, t.site, t.first_time, t.last_time, t.detections, coalesce(t.object, 0),
		coalesce(o.object_id, ''), t.decision, ` + currentReason + `, t.decided,
		coalesce(t.used, 0), coalesce(t.rms, 0)` + columns + `
		FROM catalog_decisions t LEFT JOIN catalog_objects o ON o.id = t.object` + joins
}

func (n *names) scanTracklet(rows *sql.Rows, sites map[int64]*measure.Station) (*Tracklet, error) {
	t := new(Tracklet)
	var site int64
	var means, rms [measure.Kinds]sql.NullFloat64
	targets := []any{
		&t.key, &t.ID, &site, &t.First, &t.Last, &t.Detections, &t.object,
		&t.ObjectID, &t.Decision, &t.Reason, &t.Decided, &t.Fit.Used, &t.Fit.RMS,
	}
	for _, kind := range n.kinds {
		targets = append(targets, &means[kind], &rms[kind])
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, err
	}
	if t.object == 0 {
		t.Reason = cmp.Or(t.Reason, "it had no object under an earlier release that kept no reason")
	}
	t.Station = sites[site]
	if t.Station == nil {
		return nil, errDamaged
	}
	for kind := range measure.Kinds {
		if unit := kind.ColumnUnit(); means[kind].Valid {
			s := &t.Fit.Kinds[kind]
			s.Count, s.Mean, s.RMS = t.Fit.Used, means[kind].Float64*unit, rms[kind].Float64*unit
		}
	}
	return t, nil
}

// Tracklets gives the selected tracklets in the order of their first detections.
func (v *View) Tracklets(s Selection, each func(*Tracklet) error) error {
	where, err := v.where(s, "t.object")
	if err != nil {
		return err
	}
	return v.tracklets(where+" ORDER BY t.first_time, t.id", each)
}

func (v *View) tracklets(clauses string, each func(*Tracklet) error) error {
	sites, err := v.tx.sites()
	if err != nil {
		return v.store.fault(err)
	}
	scan := func(rows *sql.Rows) (*Tracklet, error) { return v.names.scanTracklet(rows, sites) }
	return visit(v, v.names.selectTracklets()+clauses, scan, each)
}

// orbitColumns gives the columns that scanOrbit reads, in which h is the change.
func (n *names) orbitColumns() string {
	columns := "h.epoch, h.x, h.y, h.z, h.vx, h.vy, h.vz, h.covariance, h.noise_level"
	for id := range n.parameters {
		columns += fmt.Sprintf(", (SELECT value FROM catalog_estimates WHERE change = h.id AND parameter = %d)", id)
	}
	return columns
}

// scanOrbit reads the columns of the other targets, and then orbitColumns. An orbit that was stored before the
// catalogue had some parameter has neither a value nor a row of the covariance for it.
func (n *names) scanOrbit(rows *sql.Rows, o *orbitrow.Orbit, targets ...any) (err error) {
	var covariance sql.RawBytes
	var noiseLevel uint8
	var values [parameter.Max]sql.NullFloat64
	r, v := &o.State.Position, &o.State.Velocity
	targets = append(targets, &o.State.Epoch, &r.X, &r.Y, &r.Z, &v.X, &v.Y, &v.Z, &covariance, &noiseLevel)
	for id := range n.parameters {
		targets = append(targets, &values[id])
	}
	if err := rows.Scan(targets...); err != nil {
		return err
	}
	var places []int
	for id, value := range values {
		if value.Valid {
			o.SetParameter(id, value.Float64)
			places = append(places, id)
		}
	}
	o.Status = orbitrow.OK
	o.Covariance, err = unpackCovariance(covariance, places, noiseLevel)
	return err
}

// Objects gives the selected objects of any standing, the oldest first. Only an active one can have the status OK.
func (v *View) Objects(s Selection, each func(*Object) error) error {
	where, err := v.where(s, "o.id")
	if err != nil {
		return err
	}
	latest := map[string]*Tracklet{}
	err = v.tracklets(" WHERE t.id IN (SELECT last_tracklet FROM catalog_objects o"+where+")", func(t *Tracklet) error {
		latest[t.ObjectID] = t
		return nil
	})
	if err != nil {
		return err
	}
	query := `SELECT o.object_id, o.name, o.standing, coalesce(m.object_id, ''), o.tracklets, ` + suspected + `, ` +
		v.names.orbitColumns() + ` FROM catalog_objects o JOIN catalog_changes h ON h.id = o.last_change
		LEFT JOIN catalog_objects m ON m.id = o.merged_into` + where + " ORDER BY o.id"
	return visit(v, query, func(rows *sql.Rows) (*Object, error) {
		o := new(Object)
		err := v.names.scanOrbit(rows, &o.Orbit, &o.ObjectID, &o.Name, &o.Standing, &o.MergedInto, &o.Tracklets, &o.Suspected)
		o.Last = latest[o.ObjectID]
		if o.Last != nil {
			o.TrackletID, o.Station = o.Last.ID, o.Last.Station.Name
		}
		if o.Suspected {
			o.Status, o.Reason = orbitrow.Poor, "the object seems to have manoeuvred; the next tracklet must confirm it"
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
		return err
	}
	query := `SELECT h.time, h.event, o.object_id, coalesce(t.tracklet_id, ''), coalesce(t.station, ''),
		coalesce(m.object_id, ''), ` + v.names.orbitColumns() + `
		FROM catalog_changes h JOIN catalog_objects o ON o.id = h.object
		LEFT JOIN catalog_decisions t ON t.id = h.tracklet
		LEFT JOIN catalog_objects m ON m.id = h.other` + where + " ORDER BY h.id"
	return visit(v, query, func(rows *sql.Rows) (*Change, error) {
		c := new(Change)
		return c, v.names.scanOrbit(rows, &c.Orbit, &c.Time, &c.Event, &c.ObjectID, &c.TrackletID, &c.Station, &c.Other)
	}, each)
}
