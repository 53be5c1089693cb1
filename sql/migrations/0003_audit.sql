-- An export must carry the dismissals in `reviews`, which are people's decisions. It leaves out `suspicion` and `gist`,
-- which every insert works out again, and `opened`, `recalls` and `recall_counts`, which measure this installation.

-- Both are worked out at capture, so that finding suspects reads no text. `suspicion` is how much the content of a
-- noise record speaks for keeping it, from 0 to 100. Records with one `gist` say the same, but for case and punctuation.
ALTER TABLE memories ADD suspicion smallint NOT NULL DEFAULT 0, ADD gist bigint;
CREATE INDEX memories_gists ON memories (scope, gist) INCLUDE (id, shelf, kind, suspicion, session_id, occurred_at)
    WHERE gist IS NOT NULL;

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
-- A query tends to quote the record that answered it best, so the entry is kept in that record's scope and is deleted
-- with it. Without such a record, `scope` is 0.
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
