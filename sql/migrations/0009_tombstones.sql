-- Hashes by which a deleted record is known again (capture/tombstones.py), so that ingest and import leave it out.
CREATE TABLE tombstones (
    scope integer NOT NULL,
    hash  bytea NOT NULL,
    at    timestamptz NOT NULL,
    PRIMARY KEY (scope, hash)
);
