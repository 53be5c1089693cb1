-- name: current
SELECT * FROM facts WHERE scope = $1 AND key = $2 AND valid_to IS NULL

-- name: as_of
SELECT * FROM facts WHERE scope = $1 AND key = $2 AND valid_from <= $3 AND (valid_to IS NULL OR valid_to > $3)

-- name: of_records
SELECT * FROM facts WHERE scope = ANY($1::integer[]) AND key = ANY($2::text[]) AND valid_to IS NULL

-- name: page
-- $3 is the prefix. With the "C" collation, the keys that start with it are one range of the index.
SELECT * FROM facts
WHERE scope = $1 AND valid_to IS NULL AND key > $2 AND key >= $3 AND key <= $3 || repeat(chr(1114111), 512)
ORDER BY key LIMIT $4

-- name: history
SELECT * FROM facts WHERE scope = $1 AND key = $2 AND version < $3 ORDER BY version DESC LIMIT $4

-- name: keys_near
-- The keys on both sides of a missing one, as candidates for a suggestion.
(SELECT key FROM facts WHERE scope = $1 AND valid_to IS NULL AND key < $2 ORDER BY key DESC LIMIT 500)
UNION ALL
(SELECT key FROM facts WHERE scope = $1 AND valid_to IS NULL AND key > $2 ORDER BY key LIMIT 500)

-- name: purged_version
SELECT version FROM purged_facts WHERE scope = $1 AND key_hash = $2

-- name: add
INSERT INTO facts (
    scope, key, version, value, principal, agent_id, source, note, evidence, valid_from, valid_to, stale_after,
    verification, memory)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)

-- name: update
UPDATE facts SET note = $4, evidence = $5, valid_to = $6, stale_after = $7, verification = $8, memory = $9
WHERE scope = $1 AND key = $2 AND version = $3

-- name: purge
DELETE FROM facts WHERE scope = $1 AND key = $2

-- name: remember_purged
INSERT INTO purged_facts (scope, key_hash, version) VALUES ($1, $2, $3)
ON CONFLICT (scope, key_hash) DO UPDATE SET version = excluded.version

-- name: cited
SELECT unnest(evidence) FROM facts WHERE scope = $1 AND evidence <> '{}' AND evidence && $2::uuid[]

-- name: drop_evidence
UPDATE facts SET evidence = array_remove(evidence, $2::uuid)
WHERE scope = $1 AND evidence <> '{}' AND evidence @> ARRAY[$2::uuid]
