-- name: changes
SELECT count(*) + count(revoked_at), (SELECT count(*) FROM renames) FROM api_keys

-- name: all
SELECT * FROM api_keys ORDER BY created_at, id

-- name: add
INSERT INTO api_keys (id, hash, workspace, principal, role, projects, created_at, application, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)

-- name: revoke
UPDATE api_keys SET revoked_at = coalesce(revoked_at, $2) WHERE id = $1 RETURNING *

-- name: note_use
UPDATE api_keys SET last_used_at = greatest(last_used_at, $2) WHERE id = $1
