-- name: give_way
-- Below PostgreSQL's deadlock timeout, so that in any clash with a caller's write it is the log that gives up.
SET LOCAL lock_timeout = '500ms'

-- name: scopes_of
SELECT s.workspace, m.id, m.scope FROM memories m JOIN scopes s ON s.id = m.scope WHERE m.id = ANY($1::uuid[])

-- name: log
INSERT INTO recalls (
    scope, id, memory, workspace, projects, at, route, depth, milliseconds, records, linked, budget_use, withheld,
    noise_asked, query, filters, user_id)
SELECT * FROM jsonb_to_recordset($1::jsonb) AS r (
    scope integer, id uuid, memory uuid, workspace text, projects text[], at timestamptz, route text, depth text,
    milliseconds real, records integer, linked integer, budget_use real, withheld integer, noise_asked boolean,
    query text, filters text, user_id text)

-- name: first_too_many
SELECT at FROM recalls WHERE workspace = $1 ORDER BY at DESC OFFSET $2 LIMIT 1

-- name: trim
DELETE FROM recalls WHERE workspace = $1 AND at <= $2

-- name: texts
SELECT DISTINCT query, filters FROM recalls
WHERE workspace = $1 AND query IS NOT NULL AND ($2::text IS NULL OR projects IS NULL OR $2 = ANY(projects))
  AND ($3::text IS NULL OR user_id = $3)

-- name: forget_texts
UPDATE recalls SET query = NULL, filters = NULL
WHERE workspace = $1 AND query = ANY($3::text[]) AND ($2::text IS NULL OR projects IS NULL OR $2 = ANY(projects))
  AND ($4::text IS NULL OR user_id = $4)

-- name: texts_of_project
SELECT DISTINCT query FROM recalls WHERE workspace = $1 AND query IS NOT NULL AND $2 = ANY(projects)
  AND ($3::text IS NULL OR user_id = $3)

-- name: forget_answered
-- The entry stays, so that the figures do.
UPDATE recalls SET query = NULL, filters = NULL, memory = NULL WHERE scope = $1 AND memory = $2

-- name: samples
-- $2 is the projects that the reader may see, or null for all. A recall that could read more than those is not theirs.
SELECT at, route, depth, milliseconds, records, linked, budget_use, withheld, noise_asked FROM recalls
WHERE workspace = $1 AND ($2::text[] IS NULL OR projects <@ $2)
  AND at >= coalesce($3::timestamptz, '-infinity') AND at < coalesce($4::timestamptz, 'infinity')
  AND ($5::text IS NULL OR user_id = $5)

-- name: questions
SELECT query, filters, projects, user_id, count(*) AS times, max(at) AS last_at FROM recalls
WHERE workspace = $1 AND ($2::text[] IS NULL OR projects <@ $2)
  AND at >= coalesce($3::timestamptz, '-infinity') AND at < coalesce($4::timestamptz, 'infinity')
  AND ($5::text IS NULL OR user_id = $5) AND route = ANY($6::text[]) AND query IS NOT NULL
GROUP BY query, filters, projects, user_id ORDER BY last_at DESC LIMIT $7

-- name: count
INSERT INTO recall_counts AS c (scope, workspace, route, depth, bucket, recalls, seconds, empty, withheld, noise_asked)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (scope, workspace, route, depth, bucket) DO UPDATE
SET recalls = c.recalls + excluded.recalls, seconds = c.seconds + excluded.seconds, empty = c.empty + excluded.empty,
    withheld = c.withheld + excluded.withheld, noise_asked = c.noise_asked + excluded.noise_asked

-- name: counts
SELECT route, depth, bucket, sum(recalls)::bigint, sum(seconds), sum(empty)::bigint, sum(withheld)::bigint,
       sum(noise_asked)::bigint
FROM recall_counts WHERE workspace = $1 AND ($2::integer[] IS NULL OR scope = ANY($2))
GROUP BY route, depth, bucket ORDER BY route, depth, bucket

-- name: count_opens
INSERT INTO reviews AS r (scope, memory, opened) VALUES ($1, $2, $3)
ON CONFLICT (scope, memory) DO UPDATE SET opened = r.opened + excluded.opened

-- name: dismiss
-- The first dismissal stands.
INSERT INTO reviews AS r (scope, memory, dismissed_by, dismissed_at) VALUES ($1, $2, $3, $4)
ON CONFLICT (scope, memory) DO UPDATE
SET dismissed_by = coalesce(r.dismissed_by, excluded.dismissed_by),
    dismissed_at = coalesce(r.dismissed_at, excluded.dismissed_at)
RETURNING dismissed_by, dismissed_at

-- name: undismiss
UPDATE reviews SET dismissed_by = NULL, dismissed_at = NULL WHERE scope = $1 AND memory = $2

-- name: dismissals
SELECT memory, dismissed_by, dismissed_at FROM reviews
WHERE scope = ANY($1::integer[]) AND memory = ANY($2::uuid[]) AND dismissed_at IS NOT NULL

-- name: fact_counts
SELECT count(*), count(*) FILTER (WHERE stale_after <= $2), count(*) FILTER (WHERE verification IS NULL)
FROM facts WHERE scope = ANY($1::integer[]) AND valid_to IS NULL AND ($3::text[] IS NULL OR user_id = ANY($3))

-- name: fact_keys
SELECT scope, key FROM facts
WHERE scope = ANY($1::integer[]) AND valid_to IS NULL AND ($3::text[] IS NULL OR user_id = ANY($3))
ORDER BY valid_from DESC LIMIT $2

-- name: facts_in_state
SELECT * FROM facts
WHERE scope = ANY($1::integer[]) AND valid_to IS NULL AND ($5::text[] IS NULL OR user_id = ANY($5))
  AND $3 = CASE WHEN stale_after <= $2 THEN 'stale' WHEN verification IS NULL THEN 'unverified' ELSE 'verified' END
ORDER BY valid_from, key LIMIT $4

-- name: workers_bytes
SELECT coalesce(sum(result::bigint), 0)::bigint
FROM run_command_on_workers('SELECT pg_database_size(current_database())') WHERE success
