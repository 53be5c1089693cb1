-- name: among
SELECT memory FROM injections WHERE scope = $1 AND session_id = $2 AND memory = ANY($3::uuid[])

-- name: add
INSERT INTO injections (scope, memory, session_id, at)
SELECT scope, id, $2, $4 FROM memories WHERE scope = $1 AND id = ANY($3::uuid[])
ON CONFLICT DO NOTHING
RETURNING memory

-- name: clear
DELETE FROM injections WHERE scope = $1 AND session_id = $2

-- name: expire
DELETE FROM injections WHERE scope = $1 AND at < $2
