-- Every table of a project starts its keys with `scope`, which is never updated. There are no triggers.
-- That is what lets Citus keep a project on one shard.

CREATE EXTENSION IF NOT EXISTS vector;

-- One row for each project of each workspace. Rows are never changed or deleted, so processes may cache them.
CREATE TABLE scopes (
    id        serial PRIMARY KEY,
    workspace text COLLATE "C" NOT NULL,
    project   text COLLATE "C" NOT NULL,
    UNIQUE (workspace, project)
);

-- Every embedding model that this store has seen. The one activated last is the one that records are embedded with.
CREATE TABLE models (
    id           smallserial PRIMARY KEY,
    identity     text NOT NULL UNIQUE,
    name         text NOT NULL,
    dimensions   integer NOT NULL,
    activated_at timestamptz NOT NULL
);

-- The sizes that BM25 needs, for the ordinary shelf and for all the others together.
-- A writer locks its project's row first, so writes to one project happen one after another.
CREATE TABLE totals (
    scope           integer PRIMARY KEY REFERENCES scopes,
    records         bigint NOT NULL DEFAULT 0,
    words           bigint NOT NULL DEFAULT 0,
    shelved_records bigint NOT NULL DEFAULT 0,
    shelved_words   bigint NOT NULL DEFAULT 0,
    tokeniser       smallint NOT NULL
) WITH (fillfactor = 20);

-- `shelf` is 0 for what ordinary recall sees; add 1 for noise and 2 for superseded.
CREATE TABLE memories (
    scope         integer NOT NULL,
    id            uuid NOT NULL,
    occurred_at   timestamptz NOT NULL,
    created_at    timestamptz NOT NULL,
    cues          integer NOT NULL, -- see recall/cues.py
    shelf         smallint NOT NULL CHECK (shelf BETWEEN 0 AND 3),
    tier_chosen   boolean NOT NULL,
    kind          text NOT NULL,
    tier          text NOT NULL,
    session_id    text COLLATE "C",
    superseded_by uuid,
    -- Records of one series, such as the runs of one command, supersede each other by `occurred_at`.
    series        text COLLATE "C",
    basis         text NOT NULL,
    reason        text NOT NULL,
    track         text,
    branch        text,
    tags          text[] NOT NULL,
    agent_id      text NOT NULL,
    principal     text NOT NULL,
    source        text,
    thought_type  text,
    fact_key      text,
    checksum      text COLLATE "C" NOT NULL,
    metadata      json NOT NULL,
    outcomes      json,
    content       text NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX memories_by_id ON memories (id);
CREATE INDEX memories_recent ON memories (scope, occurred_at, id) WHERE shelf = 0;
CREATE INDEX memories_recent_shelved ON memories (scope, occurred_at, id) WHERE shelf <> 0;
CREATE INDEX memories_session ON memories (scope, session_id, occurred_at, id) INCLUDE (cues, tier)
    WHERE shelf = 0 AND session_id IS NOT NULL;
CREATE INDEX memories_session_shelved ON memories (scope, session_id, occurred_at, id)
    WHERE shelf <> 0 AND session_id IS NOT NULL;
CREATE INDEX memories_duplicates ON memories (scope, checksum) WHERE kind = 'durable_memory' AND superseded_by IS NULL;
CREATE INDEX memories_series ON memories (scope, series, occurred_at, id) WHERE series IS NOT NULL;

-- The hashed terms of each record, with their counts. Off the ordinary shelf they are searched through GIN, which
-- takes a fraction of the space and the writing time of postings. No index starts with `scope`, on purpose: in a
-- project too new for statistics, the planner would take that index and read the whole project.
CREATE TABLE word_lists (
    scope     integer NOT NULL,
    memory    uuid NOT NULL,
    shelf     smallint NOT NULL,
    tokeniser smallint NOT NULL,
    length    integer NOT NULL,
    terms     bigint[] NOT NULL,
    counts    smallint[] NOT NULL,
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);
ALTER TABLE word_lists REPLICA IDENTITY FULL, ALTER terms SET STATISTICS 0, ALTER counts SET STATISTICS 0;
CREATE INDEX word_lists_by_memory ON word_lists (memory);
CREATE INDEX word_lists_shelved ON word_lists USING gin (terms) WITH (gin_pending_list_limit = 64) WHERE shelf <> 0;

-- The inverted index of the ordinary shelf alone, so that noise costs an ordinary search nothing.
CREATE TABLE postings (
    term   bigint NOT NULL,
    scope  integer NOT NULL,
    length integer NOT NULL,
    memory uuid NOT NULL,
    count  smallint NOT NULL,
    PRIMARY KEY (scope, term, memory) INCLUDE (count, length)
);

-- Passage 0 of a record always exists. While its `model` is not the active one (0: none yet), the record is waiting
-- to be embedded, so this table is the job queue too. Each model gets its HNSW indexes when it is activated.
CREATE TABLE passages (
    scope        integer NOT NULL,
    ordinal      integer NOT NULL,
    memory       uuid NOT NULL,
    shelf        smallint NOT NULL,
    model        smallint NOT NULL,
    start        integer NOT NULL,
    stop         integer NOT NULL,
    leased_until timestamptz,
    embedding    halfvec,
    PRIMARY KEY (scope, memory, ordinal),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);
ALTER TABLE passages ALTER embedding SET STORAGE MAIN, ALTER embedding SET STATISTICS 0;
CREATE INDEX passages_scan ON passages (scope, model, shelf) WHERE embedding IS NOT NULL;
CREATE INDEX passages_queue ON passages (model, shelf, memory) WHERE ordinal = 0;

-- A key outlives its record, without the hash of the body, so that a late retry cannot bring the record back.
CREATE TABLE idempotency_keys (
    scope     integer NOT NULL,
    key_hash  bytea NOT NULL,
    body_hash bytea,
    memory    uuid,
    PRIMARY KEY (scope, key_hash)
);
CREATE INDEX idempotency_keys_by_memory ON idempotency_keys (memory) WHERE memory IS NOT NULL;

CREATE TABLE links (
    scope      integer NOT NULL,
    from_id    uuid NOT NULL,
    to_id      uuid NOT NULL,
    relation   text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (scope, from_id, to_id, relation),
    FOREIGN KEY (scope, from_id) REFERENCES memories ON DELETE CASCADE,
    FOREIGN KEY (scope, to_id) REFERENCES memories ON DELETE CASCADE
);
CREATE INDEX links_incoming ON links (to_id);
CREATE UNIQUE INDEX links_superseded_once ON links (scope, to_id) WHERE relation = 'supersedes';

-- The placements that a record had before its present one.
CREATE TABLE placements (
    scope       integer NOT NULL,
    memory      uuid NOT NULL,
    position    integer NOT NULL,
    kind        text NOT NULL,
    tier        text NOT NULL,
    basis       text NOT NULL,
    reason      text NOT NULL,
    replaced_by text NOT NULL,
    replaced_at timestamptz NOT NULL,
    PRIMARY KEY (scope, memory, position),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);

CREATE TABLE outcomes (
    scope      integer NOT NULL,
    memory     uuid NOT NULL,
    position   integer NOT NULL,
    result     text NOT NULL,
    note       text,
    session_id text,
    principal  text NOT NULL,
    at         timestamptz NOT NULL,
    PRIMARY KEY (scope, memory, position),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);

-- One row for each version. `memory` is the record through which the current version appears in recall.
CREATE TABLE facts (
    scope        integer NOT NULL,
    key          text COLLATE "C" NOT NULL,
    version      bigint NOT NULL,
    value        json NOT NULL,
    principal    text NOT NULL,
    agent_id     text NOT NULL,
    source       text,
    note         text,
    evidence     uuid[] NOT NULL,
    valid_from   timestamptz NOT NULL,
    valid_to     timestamptz CHECK (valid_to > valid_from),
    stale_after  timestamptz,
    verification json,
    memory       uuid,
    PRIMARY KEY (scope, key, version)
);
CREATE UNIQUE INDEX facts_current ON facts (scope, key) WHERE valid_to IS NULL;
CREATE INDEX facts_by_evidence ON facts USING gin (evidence) WHERE evidence <> '{}';

-- The last version of each purged fact, under the hash of its key, so that no version is ever used twice.
CREATE TABLE purged_facts (
    scope    integer NOT NULL,
    key_hash bytea NOT NULL,
    version  bigint NOT NULL,
    PRIMARY KEY (scope, key_hash)
);
