-- name: find
SELECT scope, records FROM ingested WHERE scope = ANY($1::integer[]) AND user_id = $2 AND digest = $3 LIMIT 1

-- name: add
INSERT INTO ingested (scope, user_id, digest, records) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING

-- name: clear
DELETE FROM ingested WHERE scope = $1
