-- The part of the migration to version 2 that is the same for every kind of measurement.
ALTER TABLE catalog_tracklets RENAME TO catalog_decisions;
ALTER TABLE catalog_history RENAME TO catalog_changes;

-- This gives back their earlier standings and orbits to the objects that version 1 maintained to over two days
-- past the data. The history gains a change for each.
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
DROP TABLE undone;

ALTER TABLE catalog_changes ADD COLUMN noise_level BIGINT NOT NULL DEFAULT 0;
CREATE TABLE catalog_forces (id BIGINT PRIMARY KEY, flag TEXT NOT NULL UNIQUE, value TEXT NOT NULL, content BLOB);
INSERT INTO catalog_forces (id, flag, value) VALUES
	(0, 'gravity', ''), (1, 'gravity-file', ''), (2, 'bodies', 'sun,moon'), (3, 'tides', 'solid'),
	(4, 'radiation', ''), (5, 'drag', ''), (6, 'atmosphere', 'nrlmsise-00'), (7, 'tolerance', '0.001');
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
-- An outline says where a plane lies, so that a run need not read what is far from its tracklets. NULL is unknown.
ALTER TABLE catalog_objects ADD COLUMN outline BLOB;
ALTER TABLE catalog_decisions ADD COLUMN outline BLOB;
CREATE VIEW catalog_history AS SELECT id, object, time, event, tracklet, other, epoch, x, y, z, vx, vy, vz,
	(SELECT value FROM catalog_estimates WHERE change = h.id AND parameter = 0) AS drag, covariance FROM catalog_changes h;
