-- name: changes
SELECT count(*) + count(revoked_at) FROM api_keys

-- name: all
SELECT * FROM api_keys ORDER BY created_at, id

-- name: add
INSERT INTO api_keys (id, hash, workspace, principal, role, projects, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)

-- name: revoke
UPDATE api_keys SET revoked_at = coalesce(revoked_at, $2) WHERE id = $1 RETURNING *
