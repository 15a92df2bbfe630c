-- The catalogue's schema as first released. It never changes: a later version migrates from it.
CREATE TABLE catalog_meta (version BIGINT NOT NULL, revision BIGINT NOT NULL);
INSERT INTO catalog_meta VALUES (0, 0);
CREATE TABLE catalog_sites (id BIGINT PRIMARY KEY, definition TEXT NOT NULL);
CREATE TABLE catalog_objects (
	id BIGINT PRIMARY KEY, object_id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, standing TEXT NOT NULL, merged_into BIGINT,
	tracklets BIGINT NOT NULL, last_tracklet BIGINT, last_change BIGINT NOT NULL);
CREATE TABLE catalog_arcs (id BIGINT PRIMARY KEY, seed BLOB, arc BLOB NOT NULL);
CREATE TABLE catalog_tracklets (
	id BIGINT PRIMARY KEY, station TEXT NOT NULL, tracklet_id TEXT NOT NULL,
	first_time BIGINT NOT NULL, last_time BIGINT NOT NULL, epoch BIGINT NOT NULL, site BIGINT NOT NULL,
	detections BIGINT NOT NULL, decision TEXT NOT NULL, reason TEXT NOT NULL, decided BIGINT NOT NULL,
	object BIGINT, used BIGINT, rms DOUBLE PRECISION,
	range_mean DOUBLE PRECISION, range_rms DOUBLE PRECISION,
	azimuth_mean DOUBLE PRECISION, azimuth_rms DOUBLE PRECISION,
	elevation_mean DOUBLE PRECISION, elevation_rms DOUBLE PRECISION,
	range_rate_mean DOUBLE PRECISION, range_rate_rms DOUBLE PRECISION,
	azimuth_rate_mean DOUBLE PRECISION, azimuth_rate_rms DOUBLE PRECISION,
	elevation_rate_mean DOUBLE PRECISION, elevation_rate_rms DOUBLE PRECISION,
	UNIQUE (first_time, station, tracklet_id));
CREATE INDEX catalog_tracklets_by_object ON catalog_tracklets (object, epoch);
CREATE TABLE catalog_detections (id BIGINT PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE catalog_bars (tracklet BIGINT NOT NULL, object BIGINT NOT NULL, PRIMARY KEY (tracklet, object));
CREATE TABLE catalog_history (
	id BIGINT PRIMARY KEY, object BIGINT NOT NULL, time BIGINT NOT NULL, event TEXT NOT NULL, tracklet BIGINT, other BIGINT,
	epoch BIGINT NOT NULL, x DOUBLE PRECISION NOT NULL, y DOUBLE PRECISION NOT NULL, z DOUBLE PRECISION NOT NULL,
	vx DOUBLE PRECISION NOT NULL, vy DOUBLE PRECISION NOT NULL, vz DOUBLE PRECISION NOT NULL,
	drag DOUBLE PRECISION NOT NULL, covariance BLOB NOT NULL);
CREATE INDEX catalog_history_by_object ON catalog_history (object, id)
