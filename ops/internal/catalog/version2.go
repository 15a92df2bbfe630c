package catalog

import (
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

// toVersion2 names the kinds and the parameters, and stores the forces that version 1 always used. Their ids are
// version 1's positions, so packed detections and covariances stay as they are. Views keep the columns that users
// query. It also adds the receipts, and the longest span of a tracklet.
func toVersion2(tx *transaction) error {
	script := `
ALTER TABLE catalog_tracklets RENAME TO catalog_decisions;
ALTER TABLE catalog_history RENAME TO catalog_changes;` + undoLookAhead + `
CREATE TABLE catalog_forces (id BIGINT PRIMARY KEY, flag TEXT NOT NULL UNIQUE, value TEXT NOT NULL, content BLOB);
INSERT INTO catalog_forces (id, flag, value) VALUES
	(0, 'gravity', '20'), (1, 'gravity-file', ''), (2, 'bodies', 'sun,moon'),
	(3, 'radiation', '0'), (4, 'drag', ''), (5, 'atmosphere', 'harris-priester'), (6, 'tolerance', '0.001');
CREATE TABLE catalog_kinds (id BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE, unit TEXT NOT NULL);
CREATE TABLE catalog_residuals (
	tracklet BIGINT NOT NULL, kind BIGINT NOT NULL, mean DOUBLE PRECISION NOT NULL, rms DOUBLE PRECISION NOT NULL,
	PRIMARY KEY (tracklet, kind)) WITHOUT ROWID;
CREATE TABLE catalog_parameters (id BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE, unit TEXT NOT NULL, owner TEXT NOT NULL);
INSERT INTO catalog_parameters VALUES (0, 'drag', 'm²/kg', 'object');
CREATE TABLE catalog_estimates (
	change BIGINT NOT NULL, parameter BIGINT NOT NULL, value DOUBLE PRECISION NOT NULL,
	PRIMARY KEY (change, parameter)) WITHOUT ROWID;
INSERT INTO catalog_estimates SELECT id, 0, drag FROM catalog_changes;
ALTER TABLE catalog_meta ADD COLUMN longest BIGINT NOT NULL DEFAULT 0;
UPDATE catalog_meta SET longest = (SELECT coalesce(max(last_time - first_time), 0) FROM catalog_decisions);
CREATE TABLE catalog_receipts (
	id BIGINT PRIMARY KEY, run BIGINT NOT NULL, first_time BIGINT NOT NULL, digest BIGINT NOT NULL,
	object_id TEXT NOT NULL, decision TEXT NOT NULL, reason TEXT NOT NULL,
	used BIGINT NOT NULL, rms DOUBLE PRECISION NOT NULL);
CREATE INDEX catalog_receipts_by_time ON catalog_receipts (first_time, digest);
CREATE VIEW catalog_history AS SELECT id, object, time, event, tracklet, other, epoch, x, y, z, vx, vy, vz,
	(SELECT value FROM catalog_estimates WHERE change = h.id AND parameter = 0) AS drag, covariance FROM catalog_changes h;
`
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

// undoLookAhead gives back their earlier standings and orbits to the objects that version 1 maintained to over two days
// past the data. The history gains a change for each.
const undoLookAhead = `
CREATE TEMPORARY TABLE undone AS
	WITH data AS (SELECT max(time) + 172800000000000 AS horizon FROM (
		SELECT time FROM catalog_changes WHERE event NOT IN ('maintained', 'lost', 'decayed')
		UNION ALL SELECT last_time FROM catalog_decisions) AS times)
	SELECT o.id AS object, o.id + (SELECT max(id) FROM catalog_changes) AS added,
		(SELECT max(id) FROM catalog_changes WHERE object = o.id AND time <= horizon) AS earlier
	FROM data, catalog_objects o JOIN catalog_changes h ON h.id = o.last_change WHERE h.time > horizon;
INSERT INTO catalog_changes SELECT added, h.object, time,
	CASE WHEN event IN ('lost', 'decayed') THEN event ELSE 'maintained' END, NULL, NULL,
	epoch, x, y, z, vx, vy, vz, drag, covariance FROM undone JOIN catalog_changes h ON h.id = earlier;
UPDATE catalog_objects SET last_change = h.id, standing = CASE event WHEN 'maintained' THEN 'active' ELSE event END
	FROM undone JOIN catalog_changes h ON h.id = added WHERE catalog_objects.id = h.object;
DROP TABLE undone;`

// copyGrants lets each PostgreSQL role do with the new tables and views what it may do with the tracklets.
const copyGrants = `DO $$ DECLARE g record; BEGIN
FOR g IN SELECT (aclexplode(coalesce(relacl, acldefault('r', relowner)))).*
	FROM pg_class WHERE oid = 'catalog_decisions'::regclass LOOP
	EXECUTE format('GRANT %s ON catalog_forces, catalog_kinds, catalog_residuals, catalog_parameters, catalog_estimates,
		catalog_receipts, catalog_tracklets, catalog_history TO %s',
		g.privilege_type, CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END);
END LOOP; END $$`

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
