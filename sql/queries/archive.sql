-- The columns that an export reads are named as the fields of its lines.

-- name: memories
-- The record of a fact is made again from the fact.
SELECT m.id, m.content, m.kind, m.tier, m.tier_chosen, m.basis, m.reason, m.track, m.branch, m.tags, m.agent_id,
       m.principal, m.session_id, m.source, m.thought_type, m.series, m.metadata, m.checksum, m.occurred_at,
       m.created_at, r.dismissed_by, r.dismissed_at,
       m.outcomes IS NOT NULL OR EXISTS (SELECT FROM placements p WHERE p.scope = $1 AND p.memory = m.id) AS has_history
FROM memories m LEFT JOIN reviews r ON r.scope = $1 AND r.memory = m.id
WHERE m.scope = $1 AND m.fact_key IS NULL ORDER BY m.id

-- name: placements
SELECT memory, kind, tier, basis, reason, replaced_by, replaced_at FROM placements
WHERE scope = $1 AND memory = $2 ORDER BY position

-- name: outcomes
SELECT memory, result, note, session_id, principal, at FROM outcomes WHERE scope = $1 AND memory = $2 ORDER BY position

-- name: facts
SELECT key, version, value, principal, agent_id, source, note, evidence, valid_from, valid_to, stale_after, memory,
       verification ->> 'principal' AS verified_by, (verification ->> 'at')::timestamptz AS verified_at,
       verification ->> 'note' AS verification_note,
       EXISTS (SELECT FROM outcomes o WHERE o.scope = $1 AND o.memory = f.memory) AS has_history
FROM facts f WHERE scope = $1 ORDER BY key, version

-- name: purged_facts
SELECT encode(key_hash, 'hex') AS key_hash, version FROM purged_facts p WHERE scope = $1 ORDER BY p.key_hash

-- name: links
SELECT from_id, to_id, relation, created_at FROM links WHERE scope = $1 ORDER BY from_id, to_id, relation

-- name: idempotency_keys
SELECT encode(key_hash, 'hex') AS key_hash, encode(body_hash, 'hex') AS body_hash, memory FROM idempotency_keys k
WHERE scope = $1 ORDER BY k.key_hash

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
