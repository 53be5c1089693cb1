-- name: lock
SELECT pg_advisory_xact_lock(74110005)

-- name: bound
SELECT mark, project, names FROM checkouts
WHERE workspace = $1 AND mark = ANY($2::text[]) AND declared = $3 AND ($4::text[] IS NULL OR project = ANY($4))

-- name: marks
SELECT mark FROM checkouts WHERE workspace = $1 AND project = $2

-- name: bind
-- $6 is the projects that the caller may take a checkout from, or null for all.
INSERT INTO checkouts AS c (workspace, mark, declared, project, names) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (workspace, mark, declared) DO UPDATE SET project = excluded.project, names = excluded.names
WHERE $6::text[] IS NULL OR c.project = ANY($6)
RETURNING 1

-- name: unbind
DELETE FROM checkouts WHERE workspace = $1 AND mark = $2 AND declared = $3

-- name: state
SELECT s.id, s.upgraded_at FROM scopes s
WHERE s.workspace = $1 AND s.project = $2

-- name: sizes
SELECT scope, sum(records + hidden_records)::bigint FROM sizes
WHERE scope = ANY($1::integer[]) AND ($2::text[] IS NULL OR user_id = ANY($2)) GROUP BY scope

-- name: remotes
SELECT DISTINCT project, mark FROM checkouts WHERE workspace = $1 AND starts_with(mark, 'remote:') ORDER BY project, mark

-- name: set_name
UPDATE scopes SET project = $2 WHERE id = $1

-- name: move_checkouts
UPDATE checkouts SET project = $3 WHERE workspace = $1 AND project = $2

-- name: move_keys
UPDATE api_keys SET projects = array_replace(projects, $2, $3) WHERE workspace = $1 AND $2 = ANY(projects)

-- name: move_recalls
-- $4 is the new name as JSON: Citus allows no function here that could make it.
UPDATE recalls SET projects = array_replace(projects, $2, $3),
                   filters = jsonb_set(filters::jsonb, '{project}', $4::jsonb, false)::text
WHERE workspace = $1 AND $2 = ANY(projects)

-- name: count_rename
INSERT INTO renames (workspace, at) VALUES ($1, $2)

-- name: ids
SELECT id FROM memories WHERE scope = $1 AND id > $2 ORDER BY id LIMIT 1000

-- name: retag
UPDATE memories SET tags = array_replace(tags, 'project:' || $3, 'project:' || $4) WHERE scope = $1 AND id = ANY($2::uuid[])

-- name: passages
SELECT memory, ordinal, model, place, start, stop, embedding FROM passages p
WHERE scope = $1 AND memory = ANY($2::uuid[]) AND embedding IS NOT NULL

-- name: put_passage
-- A record that has come without its vectors has only passage 0.
INSERT INTO passages (scope, memory, ordinal, visibility, model, place, start, stop, embedding, user_id)
SELECT $1, m.id, $3, m.visibility, $4, $5, $6, $7, $8, m.user_id FROM memories m
WHERE m.scope = $1 AND m.id = $2 AND m.fact_key IS NULL
ON CONFLICT (scope, memory, ordinal) DO UPDATE
SET model = excluded.model, place = excluded.place, start = excluded.start, stop = excluded.stop,
    embedding = excluded.embedding
