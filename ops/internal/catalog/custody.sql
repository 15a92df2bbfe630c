-- What version 2 records of manoeuvres, break-ups and decays.
CREATE TABLE catalog_events (
	object BIGINT NOT NULL, event TEXT NOT NULL, start_time BIGINT NOT NULL, end_time BIGINT NOT NULL, status TEXT NOT NULL,
	dv_radial DOUBLE PRECISION, dv_along DOUBLE PRECISION, dv_across DOUBLE PRECISION);
CREATE INDEX catalog_events_by_object ON catalog_events (object);
CREATE INDEX catalog_events_by_kind ON catalog_events (event, start_time);
CREATE TABLE catalog_pieces (
	id BIGINT PRIMARY KEY, parent BIGINT NOT NULL, start_time BIGINT NOT NULL, end_time BIGINT NOT NULL, breakup BIGINT);
CREATE INDEX catalog_pieces_by_parent ON catalog_pieces (parent);
CREATE TABLE catalog_suspects (id BIGINT PRIMARY KEY, object BIGINT NOT NULL, manoeuvred INTEGER NOT NULL);
CREATE INDEX catalog_suspects_by_object ON catalog_suspects (object);
