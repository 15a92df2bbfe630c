-- What version 2 knows of the stations, and the tracklets that were taken back.
CREATE TABLE catalog_watch (state TEXT NOT NULL);
INSERT INTO catalog_watch VALUES ('{}');
CREATE TABLE catalog_retracted (
	id BIGINT PRIMARY KEY, station TEXT NOT NULL, tracklet_id TEXT NOT NULL, first_time BIGINT NOT NULL,
	object BIGINT, packed BLOB NOT NULL);
