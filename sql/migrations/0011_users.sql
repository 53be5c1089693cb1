-- A record or a fact is a user's, or shared: then `user_id` is empty. Visibility 4 is that of an expired record.
ALTER TABLE memories ADD user_id text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE memories ADD expires_at timestamptz;
ALTER TABLE memories DROP CONSTRAINT memories_visibility_check;
ALTER TABLE memories ADD CONSTRAINT memories_visibility_check CHECK (visibility BETWEEN 0 AND 4);
ALTER TABLE word_lists ADD user_id text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE postings ADD user_id text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE passages ADD user_id text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE facts ADD user_id text COLLATE "C" NOT NULL DEFAULT '';

-- What hooks and transcripts recorded goes to its principal, but for runs, commits and pull requests.
UPDATE memories SET user_id = principal
WHERE source ~ '^(hook|transcript):' AND coalesce(lower(thought_type), '') NOT IN ('result', 'commit', 'pull_request')
  AND (tier <> 'durable' OR kind <> 'durable_memory');
UPDATE word_lists t SET user_id = m.user_id FROM memories m WHERE m.scope = t.scope AND m.id = t.memory AND m.user_id <> '';
UPDATE postings t SET user_id = m.user_id FROM memories m WHERE m.scope = t.scope AND m.id = t.memory AND m.user_id <> '';
UPDATE passages t SET user_id = m.user_id FROM memories m WHERE m.scope = t.scope AND m.id = t.memory AND m.user_id <> '';

CREATE INDEX memories_of_user ON memories (scope, user_id, occurred_at, id) WHERE visibility = 0;
CREATE INDEX memories_of_user_hidden ON memories (scope, user_id, occurred_at, id) WHERE visibility <> 0;
CREATE INDEX memories_expiring ON memories (expires_at) WHERE expires_at IS NOT NULL AND visibility <> 4;
ALTER TABLE postings DROP CONSTRAINT postings_pkey;
ALTER TABLE postings ADD CONSTRAINT postings_pkey PRIMARY KEY (scope, term, user_id, memory) INCLUDE (count, length, places);
DROP INDEX passages_scan;
CREATE INDEX passages_scan ON passages (scope, model, user_id, visibility) WHERE embedding IS NOT NULL;
ALTER TABLE facts DROP CONSTRAINT facts_pkey;
ALTER TABLE facts ADD CONSTRAINT facts_pkey PRIMARY KEY (scope, key, user_id, version);
DROP INDEX facts_current;
CREATE UNIQUE INDEX facts_current ON facts (scope, user_id, key) WHERE valid_to IS NULL;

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
INSERT INTO sizes
SELECT scope, user_id, count(*) FILTER (WHERE visibility = 0), coalesce(sum(length) FILTER (WHERE visibility = 0), 0),
       count(*) FILTER (WHERE visibility <> 0), coalesce(sum(length) FILTER (WHERE visibility <> 0), 0)
FROM word_lists GROUP BY scope, user_id;
ALTER TABLE totals DROP records, DROP words, DROP hidden_records, DROP hidden_words;

-- Nothing says who asked the queries that are logged already, so they go to the service's owner.
ALTER TABLE recalls ADD user_id text COLLATE "C" NOT NULL DEFAULT 'local';

ALTER TABLE api_keys ADD application boolean NOT NULL DEFAULT false;
ALTER TABLE api_keys ADD expires_at timestamptz;
ALTER TABLE api_keys ADD last_used_at timestamptz;
