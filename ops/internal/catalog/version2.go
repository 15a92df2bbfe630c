package catalog

import (
	_ "embed" // for the SQL
	"encoding/json"
	"errors"
	"fmt"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/parameter"
)

// version1Kinds are the kinds of version 1, in the order of its bits and arrays.
var version1Kinds = [...]struct{ name, unit string }{
	{"range", "km"}, {"azimuth", "deg"}, {"elevation", "deg"},
	{"range_rate", "km/s"}, {"azimuth_rate", "deg/s"}, {"elevation_rate", "deg/s"},
}

//go:embed version2.sql
var version2 string

//go:embed custody.sql
var custodyTables string

//go:embed stations.sql
var stationTables string

//go:embed version2_grants.sql
var copyGrants string

// toVersion2 names the kinds and the parameters, and stores today's default forces. Their ids are
// version 1's positions, so packed detections and covariances stay as they are. Views keep the columns that users
// query. It also adds the receipts, and the longest span of a tracklet.
func toVersion2(tx *transaction) error {
	script := version2 + custodyTables + stationTables
	view := `CREATE VIEW catalog_tracklets AS SELECT id, station, tracklet_id, first_time, last_time, epoch, site,
	detections, decision, reason, decided, object, used, rms`
	drops := "ALTER TABLE catalog_changes DROP COLUMN drag;"
	for id, kind := range version1Kinds {
		script += fmt.Sprintf(`INSERT INTO catalog_kinds VALUES (%[1]d, '%[2]s', '%[3]s');
INSERT INTO catalog_residuals SELECT id, %[1]d, %[2]s_mean, %[2]s_rms FROM catalog_decisions WHERE %[2]s_mean IS NOT NULL;
`, id, kind.name, kind.unit)
		for _, figure := range [...]string{"mean", "rms"} {
			view += fmt.Sprintf(",\n\t(SELECT r.%[3]s FROM catalog_residuals r WHERE tracklet = t.id AND kind = %[1]d)"+
				" AS %[2]s_%[3]s", id, kind.name, figure)
			drops += fmt.Sprintf("ALTER TABLE catalog_decisions DROP COLUMN %s_%s;", kind.name, figure)
		}
	}
	script += view + " FROM catalog_decisions t;" + drops
	if tx.postgres {
		script += copyGrants
	} else {
		// This leaves users' own views with the names that they were written with.
		script = "PRAGMA legacy_alter_table = on;" + script + "PRAGMA legacy_alter_table = off"
	}
	if err := tx.script(script); err != nil {
		return err
	}
	if err := eachKey(tx, "catalog_sites", nameSiteKinds); err != nil {
		return err
	}
	return eachKey(tx, "catalog_arcs", nameArcStations)
}

// eachKey calls rewrite for one row of a table at a time, so that memory does not grow with the catalogue.
func eachKey(tx *transaction, table string, rewrite func(tx *transaction, key int64) error) error {
	for last := int64(0); ; {
		var key int64
		err := tx.each(into(&key), "SELECT id FROM "+table+" WHERE id > $1 ORDER BY id LIMIT 1", last)
		if err != nil || key == 0 {
			return err
		}
		if err := rewrite(tx, key); err != nil {
			return fmt.Errorf("row %d of %s: %w", key, table, err)
		}
		last = key
	}
}

// nameSiteKinds turns a station's arrays of sigmas and biases into objects with the kinds' names.
func nameSiteKinds(tx *transaction, key int64) error {
	var text string
	if err := tx.each(into(&text), "SELECT definition FROM catalog_sites WHERE id = $1", key); err != nil {
		return err
	}
	var old struct {
		site
		Sigma [len(version1Kinds)]float64 `json:"sigma"`
		Bias  [len(version1Kinds)]float64 `json:"bias"`
	}
	if json.Unmarshal([]byte(text), &old) != nil {
		return errDamaged
	}
	old.site.Sigma, old.site.Bias = byKind{}, byKind{}
	for i, kind := range version1Kinds {
		old.site.Sigma.set(kind.name, old.Sigma[i])
		old.site.Bias.set(kind.name, old.Bias[i])
	}
	named, err := json.Marshal(old.site)
	if err != nil {
		return err
	}
	return tx.run("UPDATE catalog_sites SET definition = $2 WHERE id = $1", key, string(named))
}

// nameArcStations encodes an object's arc and seed anew. Each observation gets the station of the object's tracklet
// with its epoch. If two stations saw the object at that very instant, it gets none rather than a guess.
func nameArcStations(tx *transaction, object int64) error {
	var model estimate.Model
	model.Force.Parameters = parameter.List{{Name: "drag"}}
	for _, column := range [...]string{"seed", "arc"} {
		var data []byte
		err := tx.each(into(&data), "SELECT "+column+" FROM catalog_arcs WHERE id = $1", object)
		if err != nil {
			return err
		}
		if data == nil {
			continue
		}
		arc, err := model.DecodeArc(data)
		if err != nil {
			return err
		}
		arc.ChangeForces()
		for _, o := range arc.Observations() {
			err = errors.Join(err, tx.each(into(&o.Station), `SELECT min(station) FROM catalog_decisions
				WHERE object = $1 AND epoch = $2 HAVING min(station) = max(station)`, object, o.State.Epoch))
		}
		if err == nil {
			err = tx.run("UPDATE catalog_arcs SET "+column+" = $2 WHERE id = $1", object, arc.Encode())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
