-- Today's schema, to read. The service builds it from migrations/, and a test proves that they arrive here.
--
-- Every table of a project has `scope` in its keys, and never updates it. There are no triggers.
-- That is what lets Citus keep a project on one shard.

CREATE EXTENSION IF NOT EXISTS vector;

-- One row for each project of each workspace. Rows are never deleted, and only a rename changes one.
CREATE TABLE scopes (
    id          serial PRIMARY KEY,
    workspace   text COLLATE "C" NOT NULL,
    project     text COLLATE "C" NOT NULL,
    upgraded_at timestamptz, -- a `.memory-project` file from before this needs no agreement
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

-- A writer locks its project's row first, so writes to one project happen one after another.
CREATE TABLE totals (
    scope          integer PRIMARY KEY REFERENCES scopes,
    rules          smallint NOT NULL, -- the oldest version of the rules that any of its records was analysed by
    untied         boolean NOT NULL DEFAULT false, -- its answers still wait to be tied to their prompts
    languages      text[] NOT NULL DEFAULT '{}', -- those in Latin letters that a query is also stemmed in
    rules_untaken  boolean NOT NULL DEFAULT false -- it has prompts from before rules were taken from them
) WITH (fillfactor = 20);

-- The sizes that BM25 needs, for each user: of what ordinary recall sees, and of the hidden records.
CREATE TABLE sizes (
    scope          integer NOT NULL,
    user_id        text COLLATE "C" NOT NULL,
    records        bigint NOT NULL,
    words          bigint NOT NULL,
    hidden_records bigint NOT NULL,
    hidden_words   bigint NOT NULL,
    PRIMARY KEY (scope, user_id)
) WITH (fillfactor = 70);

-- The sessions that a user shares, now and as they go on. An empty `session_id` stands for all of theirs.
CREATE TABLE sharing (
    scope      integer NOT NULL,
    user_id    text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (scope, user_id, session_id)
);

-- `visibility` is 0 for what ordinary recall sees; add 1 for noise and 2 for superseded. It is 4 once expired.
-- Here and in the tables below, `user_id` is empty for what is shared.
CREATE TABLE memories (
    scope         integer NOT NULL,
    id            uuid NOT NULL,
    occurred_at   timestamptz NOT NULL,
    created_at    timestamptz NOT NULL,
    cues          integer NOT NULL, -- see recall/cues.py
    visibility    smallint NOT NULL CHECK (visibility BETWEEN 0 AND 4),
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
    -- How much the content of a noise record speaks for keeping it, from 0 to 100.
    suspicion     smallint NOT NULL DEFAULT 0,
    -- Noise records with one `gist` say the same, but for case and punctuation.
    gist          bigint,
    -- An answer keeps a copy of its prompt, so that pruning the prompt changes nothing. Forgetting the prompt clears
    -- the copy and its id. `prompted_at` stays, so that no earlier prompt takes its place.
    prompt        text,
    prompt_id     uuid,
    prompted_at   timestamptz,
    -- Where the person typed several prompts before the answer: the first that asked for something.
    request       text,
    request_id    uuid,
    user_id       text COLLATE "C" NOT NULL DEFAULT '',
    expires_at    timestamptz,
    cuts          integer[], -- where the passages of a long record start and stop
    -- Where a briefing shows the record. A run without a verdict has no section.
    section       text COLLATE "C" GENERATED ALWAYS AS (CASE
        WHEN fact_key IS NOT NULL THEN 'fact'
        WHEN source IN ('rule:quoted', 'rule:reworded') THEN 'rule'
        WHEN kind = 'durable_memory' AND tier <> 'durable' AND source = 'messages' THEN 'message'
        WHEN kind = 'durable_memory' AND tier <> 'durable' AND lower(thought_type) = 'choice' THEN 'choice'
        WHEN (kind = 'durable_memory' OR tier = 'durable') AND lower(thought_type) = 'reference' THEN 'reference'
        WHEN kind = 'durable_memory' OR tier = 'durable' THEN 'lasting'
        WHEN kind IN ('user_prompt', 'hook_event') THEN 'noise'
        WHEN session_id IS NULL AND kind = 'dispatch_summary' THEN 'report'
        WHEN session_id IS NULL THEN 'result'
        WHEN kind = 'dispatch_summary' OR lower(thought_type) IN ('commit', 'pull_request', 'changes') THEN 'work'
        WHEN metadata ->> 'outcome' IN ('success', 'failure') THEN 'run'
        WHEN metadata ->> 'outcome' IS DISTINCT FROM 'unknown' THEN 'result'
    END) STORED,
    PRIMARY KEY (scope, id)
);
CREATE INDEX memories_by_id ON memories (id);
CREATE INDEX memories_recent ON memories (scope, occurred_at, id) WHERE visibility = 0;
CREATE INDEX memories_recent_hidden ON memories (scope, occurred_at, id) WHERE visibility <> 0;
CREATE INDEX memories_of_user ON memories (scope, user_id, occurred_at, id) WHERE visibility = 0;
CREATE INDEX memories_of_user_hidden ON memories (scope, user_id, occurred_at, id) WHERE visibility <> 0;
CREATE INDEX memories_sections ON memories (scope, user_id, section, occurred_at, id) WHERE visibility = 0;
CREATE INDEX memories_expiring ON memories (expires_at) WHERE expires_at IS NOT NULL AND visibility <> 4;
CREATE INDEX memories_session ON memories (scope, session_id, occurred_at, id) INCLUDE (cues, tier)
    WHERE visibility = 0 AND session_id IS NOT NULL;
CREATE INDEX memories_session_hidden ON memories (scope, session_id, occurred_at, id)
    WHERE visibility <> 0 AND session_id IS NOT NULL;
CREATE INDEX memories_duplicates ON memories (scope, checksum) WHERE kind = 'durable_memory' AND superseded_by IS NULL;
CREATE INDEX memories_series ON memories (scope, series, occurred_at, id) WHERE series IS NOT NULL;
CREATE INDEX memories_gists ON memories (scope, gist) INCLUDE (id, visibility, kind, suspicion, session_id, occurred_at)
    WHERE gist IS NOT NULL;
-- Copies of one text. `checksum` comes first, so that the planner cannot take this index to read a whole project.
CREATE INDEX memories_copies ON memories (checksum, scope, visibility, occurred_at, id);
-- Only an older store or export has such records. The service mends those whose time is still to come.
CREATE INDEX memories_misdated ON memories (scope) WHERE occurred_at - created_at > interval '2 minutes';
-- Every briefing lists the rules and counts the suspects that wait. Their queries repeat these conditions.
CREATE INDEX memories_rules ON memories (scope, occurred_at, id) WHERE source IN ('rule:quoted', 'rule:reworded');
CREATE INDEX memories_waiting ON memories (scope, gist) WHERE suspicion >= 60;
-- The answers of each session, long and short. sql/queries/turns.sql repeats this condition.
CREATE INDEX memories_answers ON memories (scope, session_id, occurred_at, id)
    WHERE session_id IS NOT NULL
      AND (lower(thought_type) IN ('handoff', 'plan', 'changes') OR metadata ->> 'ends_turn' = 'true');

-- The hashed terms of each record, with their counts. Hidden records are searched through GIN, which
-- takes a fraction of the space and the writing time of postings. No index starts with `scope`, on purpose: in a
-- project too new for statistics, the planner would take that index and read the whole project.
CREATE TABLE word_lists (
    scope      integer NOT NULL,
    memory     uuid NOT NULL,
    visibility smallint NOT NULL,
    rules      smallint NOT NULL, -- the version of the rules that made this row, and the record's cues and suspicion
    length     integer NOT NULL,
    terms      bigint[] NOT NULL,
    counts     smallint[] NOT NULL,
    places     bigint[] NOT NULL DEFAULT '{}', -- for each term, a bit for each passage that holds it
    user_id    text COLLATE "C" NOT NULL DEFAULT '',
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);
ALTER TABLE word_lists REPLICA IDENTITY FULL, ALTER terms SET STATISTICS 0, ALTER counts SET STATISTICS 0,
    ALTER places SET STATISTICS 0;
CREATE INDEX word_lists_by_memory ON word_lists (memory);
CREATE INDEX word_lists_hidden ON word_lists USING gin (terms) WITH (gin_pending_list_limit = 64) WHERE visibility <> 0;

-- The inverted index of what ordinary recall sees, so that noise costs an ordinary search nothing. With the term first,
-- one descent finds it in any number of projects.
CREATE TABLE postings (
    term   bigint NOT NULL,
    scope  integer NOT NULL,
    length integer NOT NULL,
    memory uuid NOT NULL,
    count  smallint NOT NULL,
    places bigint NOT NULL DEFAULT 1,
    user_id text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (term, scope, user_id, memory) INCLUDE (count, length, places)
);

-- Passage 0 of a record always exists. While its `model` is not the active one (0: none yet), the record is waiting
-- to be embedded, so this table is the job queue too. Each model gets its HNSW indexes when it is activated.
CREATE TABLE passages (
    scope        integer NOT NULL,
    ordinal      integer NOT NULL,
    memory       uuid NOT NULL,
    visibility   smallint NOT NULL,
    model        smallint NOT NULL,
    start        integer NOT NULL,
    stop         integer NOT NULL,
    leased_until timestamptz,
    embedding    halfvec,
    place        smallint NOT NULL DEFAULT 0, -- the passage that the vector was made of
    user_id      text COLLATE "C" NOT NULL DEFAULT '',
    occurred_at  timestamptz, -- while it waits: the newest go first
    PRIMARY KEY (scope, memory, ordinal),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);
ALTER TABLE passages ALTER embedding SET STORAGE MAIN, ALTER embedding SET STATISTICS 0;
CREATE INDEX passages_scan ON passages (scope, model, user_id, visibility) WHERE embedding IS NOT NULL;
CREATE INDEX passages_queue ON passages (model, visibility, occurred_at DESC NULLS LAST) WHERE ordinal = 0;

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

-- The changes to a record's text, tags, track and branch. A new text is a new record, which names the `earlier` one.
CREATE TABLE edits (
    scope     integer NOT NULL,
    memory    uuid NOT NULL,
    position  integer NOT NULL,
    field     text NOT NULL,
    before    text,
    after     text,
    earlier   uuid,
    edited_by text NOT NULL,
    edited_at timestamptz NOT NULL,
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
    user_id      text COLLATE "C" NOT NULL DEFAULT '',
    earlier_verifications json, -- those before `verification`, the newest first
    PRIMARY KEY (scope, key, user_id, version)
);
CREATE UNIQUE INDEX facts_current ON facts (scope, user_id, key) WHERE valid_to IS NULL;
CREATE INDEX facts_by_evidence ON facts USING gin (evidence) WHERE evidence <> '{}';

-- The last version of each purged fact, under the hash of its key, so that no version is ever used twice.
CREATE TABLE purged_facts (
    scope    integer NOT NULL,
    key_hash bytea NOT NULL,
    version  bigint NOT NULL,
    PRIMARY KEY (scope, key_hash)
);

-- The records that hooks have put before an agent's session, so that a prompt brings none of them again.
CREATE TABLE injections (
    scope      integer NOT NULL,
    memory     uuid NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL,
    PRIMARY KEY (scope, memory, session_id),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);
CREATE INDEX injections_by_time ON injections (scope, at);

-- What a hook told a user's agent in answer to the prompt or event `memory`, an entry a row. `quotes` marks the records
-- that an entry repeats (store/told.py). Once one of them is forgotten, the entry loses its text.
CREATE TABLE told (
    scope    integer NOT NULL,
    memory   uuid NOT NULL,
    position integer NOT NULL,
    user_id  text COLLATE "C" NOT NULL,
    quotes   text[] NOT NULL,
    text     text,
    PRIMARY KEY (scope, memory, position),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);

-- What investigators did with a noise record: how often they opened it, and who dismissed it as a suspect.
CREATE TABLE reviews (
    scope        integer NOT NULL,
    memory       uuid NOT NULL,
    opened       integer NOT NULL DEFAULT 0,
    dismissed_by text,
    dismissed_at timestamptz,
    PRIMARY KEY (scope, memory),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);

-- The latest recalls of each workspace. `projects` is what the recall could read, and null for the whole workspace.
-- A query tends to quote the record that answered it best, so the entry is kept in that record's scope, and loses
-- its text with it. Without such a record, `scope` is 0.
CREATE TABLE recalls (
    scope        integer NOT NULL,
    id           uuid NOT NULL,
    memory       uuid,
    workspace    text COLLATE "C" NOT NULL,
    projects     text[],
    at           timestamptz NOT NULL,
    route        text NOT NULL,
    depth        text,
    milliseconds real NOT NULL,
    records      integer NOT NULL,
    linked       integer,
    budget_use   real,
    withheld     integer,
    noise_asked  boolean,
    query        text,
    filters      text,
    user_id      text COLLATE "C" NOT NULL DEFAULT 'local',
    PRIMARY KEY (scope, id),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE
);
CREATE INDEX recalls_by_time ON recalls (workspace, at);
CREATE INDEX recalls_by_memory ON recalls (memory) WHERE memory IS NOT NULL;

-- Counters for Prometheus, which every process adds to and nothing trims. `scope` is the project that was asked, or 0
-- for a recall over several. `bucket` is the upper bound of the duration, in seconds.
CREATE TABLE recall_counts (
    scope       integer NOT NULL,
    workspace   text COLLATE "C" NOT NULL,
    route       text NOT NULL,
    depth       text NOT NULL,
    bucket      double precision NOT NULL,
    recalls     bigint NOT NULL,
    seconds     double precision NOT NULL,
    empty       bigint NOT NULL,
    withheld    bigint NOT NULL,
    noise_asked bigint NOT NULL,
    PRIMARY KEY (scope, workspace, route, depth, bucket)
) WITH (fillfactor = 50);
CREATE INDEX recall_counts_by_workspace ON recall_counts (workspace);

-- API keys, as hashes. A row is never deleted, and what it allows changes only by a revocation or a rename,
-- so the service stays closed once it
-- has had a key, and two counts tell a process whether its copy is current. `projects` is null for all of them.
CREATE TABLE api_keys (
    id         text COLLATE "C" PRIMARY KEY,
    hash       bytea NOT NULL,
    workspace  text COLLATE "C" NOT NULL,
    principal  text NOT NULL,
    role       text NOT NULL,
    projects   text[],
    created_at timestamptz NOT NULL,
    revoked_at timestamptz,
    application boolean NOT NULL DEFAULT false,
    expires_at timestamptz,
    last_used_at timestamptz
);

-- Hashes by which a deleted record is known again (capture/tombstones.py), so that ingest and import leave it out.
CREATE TABLE tombstones (
    scope integer NOT NULL,
    hash  bytea NOT NULL,
    at    timestamptz NOT NULL,
    PRIMARY KEY (scope, hash)
);

-- Which project each checkout belongs to. A `mark` stands for a remote, a clone or a folder without git. `declared` is
-- the name in its `.memory-project` file, or empty. `names` are those that it has gone by.
CREATE TABLE checkouts (
    workspace text COLLATE "C" NOT NULL,
    mark      text COLLATE "C" NOT NULL,
    declared  text COLLATE "C" NOT NULL,
    project   text COLLATE "C" NOT NULL,
    names     text[] NOT NULL,
    PRIMARY KEY (workspace, mark, declared)
);
CREATE INDEX checkouts_by_project ON checkouts (workspace, project);

-- Its count tells a process that the names which it has cached are out of date.
CREATE TABLE renames (
    workspace text COLLATE "C" NOT NULL,
    at        timestamptz NOT NULL
);

-- The transcripts that were stored whole, so that `ingest` need not read them again. A deletion clears its project's.
CREATE TABLE ingested (
    scope   integer NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    digest  text COLLATE "C" NOT NULL,
    records integer NOT NULL,
    PRIMARY KEY (scope, user_id, digest)
);
