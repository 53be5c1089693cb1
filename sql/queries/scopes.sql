-- name: find
SELECT id FROM scopes WHERE workspace = $1 AND project = $2

-- name: in_workspace
SELECT id, project FROM scopes WHERE workspace = $1 AND ($2::text[] IS NULL OR project = ANY($2)) ORDER BY id

-- name: create
INSERT INTO scopes (workspace, project) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: create_totals
INSERT INTO totals (scope, rules) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: lock
SELECT 1 FROM totals WHERE scope = $1 FOR UPDATE

-- name: of_memory
SELECT s.id, s.project FROM memories m JOIN scopes s ON s.id = m.scope
WHERE m.id = $1 AND s.workspace = $2 AND ($3::text[] IS NULL OR s.project = ANY($3))
  AND ($4::text[] IS NULL OR m.user_id = ANY($4))

-- name: count
SELECT count(*) FROM scopes WHERE workspace = $1
