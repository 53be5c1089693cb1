-- name: find_model
SELECT id FROM models WHERE identity = $1

-- name: add_model
INSERT INTO models (identity, name, dimensions, activated_at) VALUES ($1, $2, $3, $4) RETURNING id

-- name: activate_model
UPDATE models SET name = $2, activated_at = $3 WHERE id = $1

-- name: active_model
SELECT id FROM models ORDER BY activated_at DESC LIMIT 1

-- name: other_models
SELECT id FROM models WHERE id <> $1

-- name: count_waiting
-- `+ 0` keeps the planner on the queue's index, which holds few such rows.
SELECT count(*), count(*) FILTER (WHERE visibility <> 0) FROM passages
WHERE ordinal = 0 AND (model < $1 OR model > $1) AND scope + 0 = ANY($2::integer[])

-- name: waiting
-- In the order of the index: what has no vector at all comes first, and noise last.
SELECT scope, memory, visibility FROM passages
WHERE ordinal = 0 AND model = $1 AND (leased_until IS NULL OR leased_until < $2) AND visibility BETWEEN $3 AND $4
ORDER BY model, visibility, occurred_at DESC NULLS LAST LIMIT $5

-- name: lease
UPDATE passages SET leased_until = $5
WHERE scope = $1 AND memory = ANY($2::uuid[]) AND ordinal + 0 = 0 AND model <> $3
  AND (leased_until IS NULL OR leased_until < $4)
RETURNING memory

-- name: extend_lease
UPDATE passages SET leased_until = $3
WHERE scope = $1 AND memory = ANY($2::uuid[]) AND ordinal + 0 = 0 AND leased_until IS NOT NULL

-- name: contents
SELECT id, content, prompt, kind, tier, CASE WHEN source = 'messages' THEN metadata ->> 'name' END AS speaker
FROM memories WHERE scope = $1 AND id = ANY($2::uuid[]) ORDER BY id

-- name: hold_records
-- A record that is being changed or deleted right now is left for a later round.
SELECT id, user_id, visibility, occurred_at, checksum, prompt, kind, tier FROM memories
WHERE scope = $1 AND id = ANY($2::uuid[]) FOR NO KEY UPDATE SKIP LOCKED

-- name: drop
DELETE FROM passages WHERE scope = $1 AND memory = ANY($2::uuid[])

-- name: add
INSERT INTO passages (scope, memory, ordinal, visibility, model, place, start, stop, embedding, user_id, occurred_at)
SELECT $1, p.* FROM unnest(
    $2::uuid[], $3::integer[], $4::smallint[], $5::smallint[], $6::smallint[], $7::integer[], $8::integer[],
    $9::halfvec[], $10::text[], $11::timestamptz[]) p

-- name: move
UPDATE passages SET visibility = $3, user_id = $4 WHERE scope = $1 AND memory = $2

-- name: drop_place
DELETE FROM passages WHERE scope = $1 AND memory = $2 AND place = $3

-- name: keep_first
-- Row 0 is about to stand for the record in the queue. Its vector serves on from another row.
INSERT INTO passages (scope, memory, ordinal, visibility, model, place, start, stop, embedding, user_id)
SELECT scope, memory, -1, visibility, model, place, start, stop, embedding, user_id FROM passages
WHERE scope = $1 AND memory = $2 AND ordinal = 0 AND embedding IS NOT NULL
ON CONFLICT DO NOTHING

-- name: requeue
UPDATE passages SET model = 0, start = 0, stop = 0, embedding = NULL, leased_until = NULL, occurred_at = $3
WHERE scope = $1 AND memory = $2 AND ordinal = 0
