-- Each table is read in the order of its key, a page at a time.

-- name: records
SELECT * FROM memories WHERE scope = $1 AND id > $2 ORDER BY id LIMIT 100

-- name: set_record
UPDATE memories SET source = $3, thought_type = $4 WHERE scope = $1 AND id = $2

-- name: outcomes
SELECT memory, position, note FROM outcomes
WHERE scope = $1 AND (memory, position) > ($2, $3) AND note IS NOT NULL ORDER BY memory, position LIMIT 200

-- name: set_outcome
UPDATE outcomes SET note = $4 WHERE scope = $1 AND memory = $2 AND position = $3

-- name: edits
SELECT memory, position, before, after FROM edits
WHERE scope = $1 AND (memory, position) > ($2, $3) ORDER BY memory, position LIMIT 200

-- name: set_edit
UPDATE edits SET before = $4, after = $5 WHERE scope = $1 AND memory = $2 AND position = $3

-- name: told
SELECT memory, position, text FROM told
WHERE scope = $1 AND (memory, position) > ($2, $3) AND text IS NOT NULL ORDER BY memory, position LIMIT 200

-- name: set_told
UPDATE told SET text = $4 WHERE scope = $1 AND memory = $2 AND position = $3

-- name: facts
SELECT key, user_id, version, value, source, note, verification, earlier_verifications FROM facts
WHERE scope = $1 AND (key, user_id, version) > ($2, $3, $4) ORDER BY key, user_id, version LIMIT 200

-- name: set_fact
UPDATE facts SET source = $5, note = $6, verification = $7, earlier_verifications = $8
WHERE scope = $1 AND key = $2 AND user_id = $3 AND version = $4

-- name: queries
-- Those that could read any of the projects in $4, or all of the workspace's.
SELECT scope, id, query, filters FROM recalls
WHERE workspace = $1 AND (scope, id) > ($2, $3) AND ($4::text[] IS NULL OR projects && $4 OR scope = ANY($5::int[]))
ORDER BY scope, id LIMIT 1000

-- name: set_query
UPDATE recalls SET query = $3, filters = $4 WHERE scope = $1 AND id = $2
