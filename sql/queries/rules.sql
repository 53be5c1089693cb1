-- The condition on `source` is that of the index `memories_rules`.

-- name: current
SELECT id FROM memories
WHERE scope = $1 AND user_id = $2 AND source IN ('rule:quoted', 'rule:reworded') AND superseded_by IS NULL
ORDER BY occurred_at DESC, id DESC LIMIT $3

-- name: of_series
SELECT id FROM memories WHERE scope = $1 AND series = $2 AND source IN ('rule:quoted', 'rule:reworded')

-- name: sayings
-- A prompt that was pruned and then restored is the same saying, at the same time.
SELECT m.series, count(DISTINCT m.occurred_at), max(m.occurred_at), bool_or(r.dismissed_at IS NOT NULL)
FROM memories m LEFT JOIN reviews r ON r.scope = m.scope AND r.memory = m.id
WHERE m.scope = ANY($1::integer[]) AND m.series = ANY($2::text[]) AND ($3::text[] IS NULL OR m.user_id = ANY($3))
GROUP BY m.scope, m.series

-- name: untaken_scopes
SELECT s.id, s.project FROM totals t JOIN scopes s ON s.id = t.scope WHERE t.rules_untaken ORDER BY s.id

-- name: prompts_after
-- Those that somebody has dismissed as suspects are left out.
SELECT m.id FROM memories m
WHERE m.scope = $1 AND m.id > $2 AND m.kind = 'user_prompt'
  AND NOT EXISTS (SELECT FROM reviews r WHERE r.scope = $1 AND r.memory = m.id AND r.dismissed_at IS NOT NULL)
ORDER BY m.id LIMIT $3

-- name: scope_is_taken
UPDATE totals SET rules_untaken = false WHERE scope = $1
