-- The columns that an export reads are named as the fields of its lines. $2 is the users whose records it holds.
-- For some users only, it holds nothing that might tell of the others.

-- name: memories
-- The record of a fact is made again from the fact.
SELECT m.id, m.content, m.kind, m.tier, m.tier_chosen, m.basis, m.reason, m.track, m.branch, m.tags, m.agent_id,
       m.principal, m.session_id, m.source, m.thought_type, m.series, m.metadata, m.checksum, m.occurred_at,
       nullif(m.user_id, '') AS user_id, m.expires_at,
       m.created_at, m.prompt, m.prompt_id, m.prompted_at, m.request, m.request_id, r.dismissed_by, r.dismissed_at,
       CASE WHEN NOT EXISTS (SELECT FROM memories n WHERE n.scope = $1 AND n.id = m.superseded_by)
            THEN m.superseded_by END AS superseded_by,
       m.outcomes IS NOT NULL OR EXISTS (SELECT FROM placements p WHERE p.scope = $1 AND p.memory = m.id)
           OR EXISTS (SELECT FROM edits e WHERE e.scope = $1 AND e.memory = m.id) AS has_history
FROM memories m LEFT JOIN reviews r ON r.scope = $1 AND r.memory = m.id
WHERE m.scope = $1 AND m.fact_key IS NULL AND ($2::text[] IS NULL OR m.user_id = ANY($2)) ORDER BY m.id

-- name: placements
SELECT memory, kind, tier, basis, reason, replaced_by, replaced_at FROM placements
WHERE scope = $1 AND memory = $2 ORDER BY position

-- name: edits
SELECT memory, field, before, after, earlier, edited_by, edited_at FROM edits
WHERE scope = $1 AND memory = $2 ORDER BY position

-- name: outcomes
SELECT memory, result, note, session_id, principal, at FROM outcomes WHERE scope = $1 AND memory = $2 ORDER BY position

-- name: facts
SELECT key, version, value, principal, agent_id, source, note, evidence, valid_from, valid_to, stale_after, memory,
       nullif(user_id, '') AS user_id,
       verification ->> 'principal' AS verified_by, (verification ->> 'at')::timestamptz AS verified_at,
       verification ->> 'note' AS verification_note, earlier_verifications,
       EXISTS (SELECT FROM outcomes o WHERE o.scope = $1 AND o.memory = f.memory) AS has_history
FROM facts f WHERE scope = $1 AND ($2::text[] IS NULL OR user_id = ANY($2)) ORDER BY key, f.user_id, version

-- name: purged_facts
SELECT encode(key_hash, 'hex') AS key_hash, version FROM purged_facts p
WHERE scope = $1 AND $2::text[] IS NULL ORDER BY p.key_hash

-- name: links
SELECT from_id, to_id, relation, created_at FROM links l
WHERE scope = $1 AND ($2::text[] IS NULL OR 2 = (
    SELECT count(*) FROM memories m WHERE m.scope = $1 AND m.id IN (l.from_id, l.to_id) AND m.user_id = ANY($2)))
ORDER BY from_id, to_id, relation

-- name: idempotency_keys
SELECT encode(key_hash, 'hex') AS key_hash, encode(body_hash, 'hex') AS body_hash, memory FROM idempotency_keys k
WHERE scope = $1
  AND ($2::text[] IS NULL OR EXISTS (SELECT FROM memories m WHERE m.scope = $1 AND m.id = k.memory AND m.user_id = ANY($2)))
ORDER BY k.key_hash

-- name: tombstones
SELECT encode(hash, 'hex') AS hash, at FROM tombstones t WHERE scope = $1 AND $2::text[] IS NULL ORDER BY t.hash

-- name: checkouts
SELECT mark, declared, names FROM checkouts c JOIN scopes s USING (workspace, project)
WHERE s.id = $1 AND $2::text[] IS NULL ORDER BY mark, declared

-- name: sharing
SELECT user_id, nullif(session_id, '') AS session_id FROM sharing s
WHERE scope = $1 AND ($2::text[] IS NULL OR user_id = ANY($2)) ORDER BY user_id, s.session_id

-- name: holders
-- Not by scope: an id must name one record in the whole of a workspace.
SELECT m.id, m.scope FROM memories m JOIN scopes s ON s.id = m.scope WHERE m.id = ANY($2::uuid[]) AND s.workspace = $1

-- name: has_link
SELECT EXISTS (SELECT FROM links WHERE scope = $1 AND from_id = $2 AND to_id = $3 AND relation = $4)

-- name: restore_purged
INSERT INTO purged_facts AS p (scope, key_hash, version) VALUES ($1, $2, $3)
ON CONFLICT (scope, key_hash) DO UPDATE SET version = excluded.version WHERE p.version < excluded.version
RETURNING 1

-- name: restore_keys
-- A key whose record has come back names it again.
INSERT INTO idempotency_keys AS k (scope, key_hash, body_hash, memory)
SELECT $1, given.* FROM unnest($2::bytea[], $3::bytea[], $4::uuid[]) given
ON CONFLICT (scope, key_hash) DO UPDATE SET body_hash = excluded.body_hash, memory = excluded.memory
WHERE k.memory IS NULL AND excluded.memory IS NOT NULL
RETURNING 1

-- name: missing_evidence
SELECT DISTINCT cited FROM facts f, unnest(f.evidence) cited
WHERE f.scope = $1 AND NOT EXISTS (SELECT FROM memories m WHERE m.scope = $1 AND m.id = cited)

-- name: current_in_series
-- Each series that has several current records, with their ids from the oldest on.
SELECT series, array_agg(id ORDER BY occurred_at, id) FROM memories
WHERE scope = $1 AND series IS NOT NULL AND superseded_by IS NULL AND tier <> 'durable' AND kind <> 'durable_memory'
GROUP BY series, user_id HAVING count(*) > 1

-- name: has_fact_elsewhere
-- A merge may have put a suffix on the key. Across shards, Citus needs the subquery to have a column.
SELECT EXISTS (
    SELECT 1 FROM facts f JOIN scopes s ON s.id = f.scope
    WHERE s.workspace = $1 AND f.scope <> $2 AND (f.key = $3 OR f.key >= $3 || '@' AND f.key < $3 || 'A')
      AND f.user_id = $4 AND f.version = $5 AND f.valid_from = $6)
