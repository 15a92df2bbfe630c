-- The part of the migration to version 2 that is the same for every kind of measurement.
ALTER TABLE catalog_tracklets RENAME TO catalog_decisions;
ALTER TABLE catalog_history RENAME TO catalog_changes;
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
CREATE VIEW catalog_history AS SELECT id, object, time, event, tracklet, other, epoch, x, y, z, vx, vy, vz,
	(SELECT value FROM catalog_estimates WHERE change = h.id AND parameter = 0) AS drag, covariance FROM catalog_changes h;
