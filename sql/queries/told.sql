-- name: clear
DELETE FROM told WHERE scope = $1 AND memory = $2

-- name: add
INSERT INTO told (scope, memory, position, user_id, quotes, text)
SELECT m.scope, m.id, e.position, $3, e.quotes, e.text
FROM memories m, jsonb_to_recordset($4::jsonb) AS e (position integer, quotes text[], text text)
WHERE m.scope = $1 AND m.id = $2

-- name: of_records
SELECT memory, array_agg(text ORDER BY position) FROM told
WHERE scope = $1 AND memory = ANY($2::uuid[]) AND ($3::text[] IS NULL OR user_id = ANY($3)) GROUP BY memory

-- name: neighbours
SELECT id FROM scopes WHERE workspace = (SELECT workspace FROM scopes WHERE id = $1)

-- name: forget_quoting
-- For any user but $3, or only for $4.
UPDATE told SET text = NULL, quotes = '{}'
WHERE scope = $1 AND quotes && $2::text[] AND user_id IS DISTINCT FROM $3 AND ($4::text IS NULL OR user_id = $4)

-- name: erase
DELETE FROM told WHERE scope = $1 AND user_id = $2

-- name: hand_over
UPDATE told SET user_id = $3 WHERE scope = $1 AND user_id = $2
