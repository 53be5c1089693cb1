-- name: insert
-- Records, their words and their passages, in one round trip.
WITH given AS (
    SELECT * FROM jsonb_to_recordset($2::jsonb) AS r (
        id uuid, occurred_at timestamptz, created_at timestamptz, visibility smallint, tier_chosen boolean, kind text,
        tier text, session_id text, superseded_by uuid, series text, basis text, reason text, track text, branch text,
        tags text[], agent_id text, principal text, source text, thought_type text, fact_key text, checksum text,
        metadata text, outcomes text, content text, length integer, terms bigint[], counts smallint[], places bigint[],
        cues integer, suspicion smallint, gist bigint, prompt text, prompt_id uuid, prompted_at timestamptz,
        request text, request_id uuid, user_id text, expires_at timestamptz, cuts integer[])
), new_memories AS (
    INSERT INTO memories (
        scope, id, occurred_at, created_at, visibility, tier_chosen, kind, tier, session_id, superseded_by, series, basis,
        reason, track, branch, tags, agent_id, principal, source, thought_type, fact_key, checksum, metadata, outcomes,
        content, cues, suspicion, gist, prompt, prompt_id, prompted_at, request, request_id, user_id, expires_at, cuts)
    SELECT $1, id, occurred_at, created_at, visibility, tier_chosen, kind, tier, session_id, superseded_by, series, basis,
        reason, track, branch, tags, agent_id, principal, source, thought_type, fact_key, checksum, metadata::json,
        outcomes::json, content, cues, suspicion, gist, prompt, prompt_id, prompted_at, request, request_id,
        user_id, expires_at, cuts
    FROM given
), new_word_lists AS (
    INSERT INTO word_lists (scope, memory, visibility, rules, length, terms, counts, places, user_id)
    SELECT $1, id, visibility, $3, length, terms, counts, places, user_id FROM given
), new_postings AS (
    INSERT INTO postings (scope, term, memory, count, length, places, user_id)
    SELECT $1, word.term, id, word.count, length, word.places, user_id
    FROM given, unnest(terms, counts, given.places) AS word (term, count, places) WHERE visibility = 0
), new_passages AS (
    INSERT INTO passages (scope, memory, ordinal, visibility, model, place, start, stop, embedding, user_id, occurred_at)
    SELECT $1, p.* FROM unnest(
        $4::uuid[], $5::integer[], $6::smallint[], $7::smallint[], $8::smallint[], $9::integer[], $10::integer[],
        $11::halfvec[], $12::text[], $13::timestamptz[]) p
)
INSERT INTO sizes AS z
SELECT $1, grown.* FROM unnest($14::text[], $15::bigint[], $16::bigint[], $17::bigint[], $18::bigint[]) grown
ON CONFLICT (scope, user_id) DO UPDATE
SET records = z.records + excluded.records, words = z.words + excluded.words,
    hidden_records = z.hidden_records + excluded.hidden_records, hidden_words = z.hidden_words + excluded.hidden_words

-- name: update
UPDATE memories
SET visibility = $3, tier_chosen = $4, kind = $5, tier = $6, basis = $7, reason = $8, track = $9, branch = $10, tags = $11,
    metadata = $12, outcomes = $13, superseded_by = $14, user_id = $15, expires_at = $16
WHERE scope = $1 AND id = $2

-- name: rewrite
UPDATE memories SET content = $3, checksum = $4 WHERE scope = $1 AND id = $2

-- name: set_analysis
-- A record that a person has moved keeps its gist, by which its copies are known to be reviewed.
UPDATE memories SET cues = $3, suspicion = $4, gist = CASE WHEN basis = 'correction' THEN coalesce(gist, $5) ELSE $5 END,
    cuts = $6
WHERE scope = $1 AND id = $2

-- name: delete
-- Word lists, passages, links, outcomes and placements go with it.
DELETE FROM memories WHERE scope = $1 AND id = $2

-- name: current_durable
SELECT checksum, track, branch, user_id, principal, agent_id, expires_at, id FROM memories
WHERE user_id = ANY($3::text[])
  AND scope = $1 AND checksum = ANY($2::text[]) AND kind = 'durable_memory' AND superseded_by IS NULL
ORDER BY id DESC

-- name: series_before
SELECT id FROM memories
WHERE scope = $1 AND series = $2 AND user_id = $5 AND (occurred_at, id) < ($3, $4) AND tier <> 'durable' AND kind <> 'durable_memory'
ORDER BY occurred_at DESC, id DESC LIMIT 1

-- name: series_after
SELECT id FROM memories WHERE scope = $1 AND series = $2 AND user_id = $5 AND (occurred_at, id) > ($3, $4)
ORDER BY occurred_at, id LIMIT 1

-- name: keep_placement
INSERT INTO placements (scope, memory, position, kind, tier, basis, reason, replaced_by, replaced_at)
SELECT $1, $2, count(*) + 1, $3, $4, $5, $6, $7, $8 FROM placements WHERE scope = $1 AND memory = $2

-- name: placements
SELECT * FROM placements WHERE scope = $1 AND memory = $2 ORDER BY position DESC LIMIT 1000

-- name: keep_edit
INSERT INTO edits (scope, memory, position, field, before, after, earlier, edited_by, edited_at)
SELECT $1, $2, count(*) + 1, $3, $4, $5, $6, $7, $8 FROM edits WHERE scope = $1 AND memory = $2

-- name: edits
SELECT field, before, after, earlier, edited_by, edited_at FROM edits
WHERE scope = $1 AND memory = $2 ORDER BY position DESC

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

-- name: misdated
-- This and the next have the condition of the index `memories_misdated`.
SELECT id FROM memories WHERE scope = $1 AND occurred_at - created_at > interval '2 minutes' AND occurred_at > now()
ORDER BY occurred_at DESC, id

-- name: misdated_scopes
SELECT DISTINCT scope FROM memories WHERE occurred_at - created_at > interval '2 minutes' AND occurred_at > now()

-- name: scopes
SELECT id, project FROM scopes WHERE id = ANY($1::integer[]) ORDER BY id

-- name: set_time
UPDATE memories SET occurred_at = $3, metadata = $4 WHERE scope = $1 AND id = $2

-- name: set_prompt_time
UPDATE memories SET prompted_at = $3
WHERE scope = $1 AND session_id = $4 AND lower(thought_type) IN ('handoff', 'plan', 'changes') AND prompt_id = $2

-- name: expiring
SELECT scope, id FROM memories WHERE expires_at <= $1 AND visibility <> 4 LIMIT 200
