-- A query is stemmed in the languages that its project holds. The indexer fills this in for the records that exist.
ALTER TABLE totals ADD languages text[] NOT NULL DEFAULT '{}';

-- Copies of one text. `checksum` comes first, so that the planner cannot take this index to read a whole project.
CREATE INDEX memories_copies ON memories (checksum, scope, visibility, occurred_at, id);
-- Only an older store or export has such records. The service mends those whose time is still to come.
CREATE INDEX memories_misdated ON memories (scope) WHERE occurred_at - created_at > interval '2 minutes';
