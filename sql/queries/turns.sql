-- Only the records of one author are tied to each other, since anyone can name a session. The author is the user, or
-- for a shared record its principal after a slash.
-- The condition on `thought_type` and `ends_turn` is that of the index `memories_answers`.

-- name: answered_since
-- Those of these sessions that have an answer at or after the time given with them.
SELECT session_id FROM unnest($2::text[], $3::timestamptz[]) given (session_id, since)
WHERE EXISTS (
    SELECT FROM memories m WHERE m.scope = $1 AND m.session_id = given.session_id COLLATE "C" AND m.occurred_at >= since
      AND (lower(thought_type) IN ('handoff', 'plan', 'changes') OR metadata ->> 'ends_turn' = 'true'))

-- name: authors
SELECT DISTINCT CASE user_id WHEN '' THEN '/' || principal ELSE user_id END FROM memories WHERE scope = $1 AND session_id = $2
  AND (lower(thought_type) IN ('handoff', 'plan', 'changes') OR metadata ->> 'ends_turn' = 'true')

-- name: last_answer_before
SELECT max(occurred_at) FROM memories
WHERE scope = $1 AND session_id = $2 AND occurred_at < $3 AND lower(thought_type) IN ('handoff', 'changes')
  AND CASE user_id WHEN '' THEN '/' || principal ELSE user_id END = $4

-- name: steps
-- A session's prompts, answers and changes to files from a time on. Each side of the union has an index of its own.
-- What a person typed may follow a long wrapper.
SELECT id, occurred_at, source, kind, thought_type, metadata, prompt, prompt_id, prompted_at, request, request_id,
       CASE WHEN kind = 'user_prompt' THEN CASE WHEN starts_with(content, '<') THEN content ELSE substr(content, 1, $4) END
       END AS typed
FROM (SELECT * FROM memories WHERE scope = $1 AND session_id = $2 AND occurred_at >= $3 AND visibility = 0
      UNION ALL
      SELECT * FROM memories WHERE scope = $1 AND session_id = $2 AND occurred_at >= $3 AND visibility <> 0) m
WHERE CASE user_id WHEN '' THEN '/' || principal ELSE user_id END = $5
  AND (kind = 'user_prompt' OR metadata -> 'files' IS NOT NULL
       OR lower(thought_type) IN ('handoff', 'plan', 'changes') OR metadata ->> 'ends_turn' = 'true')
ORDER BY occurred_at, id

-- name: set_tie
UPDATE memories SET prompt = $3, prompt_id = $4, prompted_at = $5, request = $6, request_id = $7, metadata = $8
WHERE scope = $1 AND id = $2

-- name: holding_copies
SELECT id FROM memories
WHERE scope = $1 AND session_id = ANY($2::text[]) AND lower(thought_type) IN ('handoff', 'plan', 'changes')
  AND (prompt_id = ANY($3::uuid[]) OR request_id = ANY($3::uuid[]))

-- name: untied_scopes
SELECT s.id, s.project FROM totals t JOIN scopes s ON s.id = t.scope WHERE t.untied ORDER BY s.id

-- name: untied_sessions
-- The latest first: those are what a briefing shows.
SELECT session_id FROM memories
WHERE scope = $1 AND session_id IS NOT NULL AND lower(thought_type) IN ('handoff', 'plan') AND prompted_at IS NULL
GROUP BY session_id ORDER BY max(occurred_at) DESC

-- name: scope_is_tied
UPDATE totals SET untied = false WHERE scope = $1

-- name: old_series
SELECT id, superseded_by FROM memories
WHERE scope = $1 AND session_id = $2 AND lower(thought_type) = 'handoff' AND series IS NOT NULL AND superseded_by IS NOT NULL

-- name: series_that_joined
-- The series in which $3 took the place of $2 by itself: it came next, and only durable records lie between them.
SELECT older.series FROM memories older JOIN memories newer ON newer.scope = $1 AND newer.series = older.series
WHERE older.scope = $1 AND older.id = $2 AND newer.id = $3 AND (older.occurred_at, older.id) < (newer.occurred_at, newer.id)
  AND NOT EXISTS (
    SELECT FROM memories m WHERE m.scope = $1 AND m.series = older.series AND m.tier <> 'durable' AND m.kind <> 'durable_memory'
      AND (m.occurred_at, m.id) > (older.occurred_at, older.id) AND (m.occurred_at, m.id) < (newer.occurred_at, newer.id))
