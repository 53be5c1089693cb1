-- name: add
INSERT INTO links (scope, from_id, to_id, relation, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING

-- name: remove
DELETE FROM links WHERE scope = $1 AND from_id = $2 AND to_id = $3 AND relation = $4 RETURNING 1

-- name: superseded_by
-- `|| ''` keeps the planner off the partial index, through which it would read the whole project.
SELECT to_id FROM links WHERE scope = $1 AND from_id = ANY($2::uuid[]) AND relation || '' = 'supersedes'

-- name: is_later_version
-- Whether $3 is $2, or supersedes it through any number of records.
WITH RECURSIVE later (id) AS (
    SELECT $2::uuid
    UNION
    SELECT m.superseded_by FROM memories m JOIN later USING (id) WHERE m.scope = $1 AND m.superseded_by IS NOT NULL
)
SELECT EXISTS (SELECT FROM later WHERE id = $3)

-- name: outgoing
SELECT from_id AS near, to_id AS far, relation FROM links
WHERE scope = ANY($1::integer[]) AND from_id = ANY($2::uuid[]) AND relation = ANY($3::text[])
ORDER BY created_at, to_id LIMIT $4

-- name: incoming
SELECT to_id AS near, from_id AS far, relation FROM links
WHERE scope = ANY($1::integer[]) AND to_id = ANY($2::uuid[]) AND relation = ANY($3::text[])
ORDER BY created_at DESC, from_id LIMIT $4
