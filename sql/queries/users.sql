-- name: page
SELECT user_id, sum(records + hidden_records)::bigint, array_agg(scope) FROM sizes
WHERE scope = ANY($1::integer[]) AND ($2::text IS NULL OR user_id = $2) AND user_id > $3 AND records + hidden_records > 0
GROUP BY user_id ORDER BY user_id LIMIT $4

-- name: sharing
SELECT user_id, session_id FROM sharing
WHERE scope = $1 AND user_id = ANY($2::text[]) AND (session_id = '' OR session_id = ANY($3::text[]))

-- name: share
INSERT INTO sharing (scope, user_id, session_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING 1

-- name: stop_sharing
DELETE FROM sharing WHERE scope = $1 AND user_id = $2 AND ($3 = '' OR session_id = $3)

-- name: erase_facts
DELETE FROM facts WHERE scope = $1 AND user_id = $2 RETURNING 1

-- name: erase_size
DELETE FROM sizes WHERE scope = $1 AND user_id = $2

-- name: erase_queries
DELETE FROM recalls WHERE workspace = $1 AND user_id = $2 AND ($3::text[] IS NULL OR projects <@ $3) RETURNING 1

-- name: hand_over_facts
UPDATE facts f SET user_id = $3 WHERE scope = $1 AND user_id = $2
  AND NOT EXISTS (SELECT FROM facts theirs WHERE theirs.scope = $1 AND theirs.key = f.key AND theirs.user_id = $3)
RETURNING memory

-- name: hand_over_queries
UPDATE recalls SET user_id = $3 WHERE workspace = $1 AND user_id = $2
