-- name: insert
-- Records, their words and their passages, in one round trip.
WITH given AS (
    SELECT * FROM jsonb_to_recordset($2::jsonb) AS r (
        id uuid, occurred_at timestamptz, created_at timestamptz, shelf smallint, tier_chosen boolean, kind text,
        tier text, session_id text, superseded_by uuid, series text, basis text, reason text, track text, branch text,
        tags text[], agent_id text, principal text, source text, thought_type text, fact_key text, checksum text,
        metadata text, outcomes text, content text, length integer, terms bigint[], counts smallint[],
        cues integer, suspicion smallint, gist bigint)
), new_memories AS (
    INSERT INTO memories (
        scope, id, occurred_at, created_at, shelf, tier_chosen, kind, tier, session_id, superseded_by, series, basis,
        reason, track, branch, tags, agent_id, principal, source, thought_type, fact_key, checksum, metadata, outcomes,
        content, cues, suspicion, gist)
    SELECT $1, id, occurred_at, created_at, shelf, tier_chosen, kind, tier, session_id, superseded_by, series, basis,
        reason, track, branch, tags, agent_id, principal, source, thought_type, fact_key, checksum, metadata::json,
        outcomes::json, content, cues, suspicion, gist
    FROM given
), new_word_lists AS (
    INSERT INTO word_lists (scope, memory, shelf, tokeniser, length, terms, counts)
    SELECT $1, id, shelf, $3, length, terms, counts FROM given
), new_postings AS (
    INSERT INTO postings (scope, term, memory, count, length)
    SELECT $1, word.term, id, word.count, length FROM given, unnest(terms, counts) AS word (term, count) WHERE shelf = 0
), new_passages AS (
    INSERT INTO passages (scope, memory, ordinal, shelf, model, start, stop, embedding)
    SELECT $1, p.* FROM unnest(
        $4::uuid[], $5::integer[], $6::smallint[], $7::smallint[], $8::integer[], $9::integer[], $10::halfvec[]) p
)
UPDATE totals
SET records = records + $11, words = words + $12, shelved_records = shelved_records + $13, shelved_words = shelved_words + $14
WHERE scope = $1

-- name: update
UPDATE memories
SET shelf = $3, tier_chosen = $4, kind = $5, tier = $6, basis = $7, reason = $8, track = $9, branch = $10, tags = $11,
    metadata = $12, outcomes = $13, superseded_by = $14
WHERE scope = $1 AND id = $2

-- name: rewrite
UPDATE memories SET content = $3, checksum = $4, cues = $5 WHERE scope = $1 AND id = $2

-- name: delete
-- Word lists, passages, links, outcomes and placements go with it.
DELETE FROM memories WHERE scope = $1 AND id = $2

-- name: current_durable
SELECT checksum, track, branch, id FROM memories
WHERE scope = $1 AND checksum = ANY($2::text[]) AND kind = 'durable_memory' AND superseded_by IS NULL
ORDER BY id DESC

-- name: series_before
SELECT id FROM memories
WHERE scope = $1 AND series = $2 AND (occurred_at, id) < ($3, $4) AND tier <> 'durable' AND kind <> 'durable_memory'
ORDER BY occurred_at DESC, id DESC LIMIT 1

-- name: series_after
SELECT id FROM memories WHERE scope = $1 AND series = $2 AND (occurred_at, id) > ($3, $4)
ORDER BY occurred_at, id LIMIT 1

-- name: keep_placement
INSERT INTO placements (scope, memory, position, kind, tier, basis, reason, replaced_by, replaced_at)
SELECT $1, $2, count(*) + 1, $3, $4, $5, $6, $7, $8 FROM placements WHERE scope = $1 AND memory = $2

-- name: placements
SELECT * FROM placements WHERE scope = $1 AND memory = $2 ORDER BY position DESC LIMIT 1000

-- name: add_outcome
INSERT INTO outcomes (scope, memory, position, result, note, session_id, principal, at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8)

-- name: outcomes
SELECT * FROM outcomes WHERE scope = $1 AND memory = $2 ORDER BY position DESC LIMIT 1000

-- name: successful_sessions
SELECT count(DISTINCT session_id) FROM outcomes WHERE scope = $1 AND memory = $2 AND result = 'success'

-- name: used_keys
SELECT key_hash, body_hash, memory FROM idempotency_keys WHERE scope = $1 AND key_hash = ANY($2::bytea[])

-- name: use_keys
INSERT INTO idempotency_keys (scope, key_hash, body_hash, memory)
SELECT $1, k.* FROM unnest($2::bytea[], $3::bytea[], $4::uuid[]) k

-- name: orphan_keys
UPDATE idempotency_keys SET memory = NULL, body_hash = NULL WHERE scope = $1 AND memory = $2
