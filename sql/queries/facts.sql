-- Where a statement takes the users whose facts are seen, a user's own comes before a shared one, whose user is empty.

-- name: current
SELECT * FROM facts WHERE scope = $1 AND key = $2 AND user_id = ANY($3::text[]) AND valid_to IS NULL
ORDER BY user_id DESC LIMIT 1

-- name: as_of
SELECT * FROM facts WHERE scope = $1 AND key = $2 AND valid_from <= $3 AND (valid_to IS NULL OR valid_to > $3)
  AND user_id = ANY($4::text[])
ORDER BY user_id DESC LIMIT 1

-- name: of_records
SELECT * FROM facts WHERE scope = ANY($1::integer[]) AND key = ANY($2::text[]) AND valid_to IS NULL
  AND ($3::text[] IS NULL OR user_id = ANY($3))

-- name: listed
-- The last version of each key. $3 is a prefix: with the "C" collation, those keys are one range of the index.
SELECT f.*, array_remove(CASE WHEN valid_to IS NOT NULL THEN '{retracted}' ELSE ARRAY[
    'current', CASE WHEN verification IS NULL THEN 'unverified' ELSE 'verified' END,
    CASE WHEN stale_after <= $5 THEN 'stale' END] END, NULL) AS states
FROM facts f
WHERE scope = ANY($1::integer[]) AND ($2::text[] IS NULL OR user_id = ANY($2))
  AND key >= $3 AND key <= $3 || repeat(chr(1114111), 512) AND key ~ $4
  AND (valid_to IS NULL OR NOT EXISTS (
    SELECT FROM facts n WHERE n.scope = f.scope AND n.key = f.key AND n.user_id = f.user_id AND n.version > f.version))
  AND (valid_to IS NOT NULL OR user_id <> '' OR $2 IS NULL OR NOT EXISTS (
    SELECT FROM facts n
    WHERE n.scope = f.scope AND n.key = f.key AND n.user_id = ANY($2) AND n.user_id <> '' AND n.valid_to IS NULL))

-- name: page
SELECT * FROM ({listed}) f WHERE $6 = ANY(states) AND (key, scope, user_id) > ($7, $8, $9)
ORDER BY key, scope, user_id LIMIT $10

-- name: counts
SELECT states, count(*) FROM ({listed}) f GROUP BY states

-- name: history
SELECT * FROM facts WHERE scope = $1 AND key = $2 AND user_id = $5 AND version < $3 ORDER BY version DESC LIMIT $4

-- name: keys_near
-- The keys on both sides of a missing one, as candidates for a suggestion.
(SELECT key FROM facts WHERE scope = $1 AND user_id = ANY($3::text[]) AND valid_to IS NULL AND key < $2
 ORDER BY key DESC LIMIT 500)
UNION ALL
(SELECT key FROM facts WHERE scope = $1 AND user_id = ANY($3::text[]) AND valid_to IS NULL AND key > $2
 ORDER BY key LIMIT 500)

-- name: purged_version
SELECT version FROM purged_facts WHERE scope = $1 AND key_hash = $2

-- name: add
INSERT INTO facts (
    scope, key, version, value, principal, agent_id, source, note, evidence, valid_from, valid_to, stale_after,
    verification, memory, user_id, earlier_verifications)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)

-- name: update
UPDATE facts SET note = $4, evidence = $5, valid_to = $6, stale_after = $7, verification = $8, memory = $9,
    earlier_verifications = $11
WHERE scope = $1 AND key = $2 AND version = $3 AND user_id = $10

-- name: purge
DELETE FROM facts WHERE scope = $1 AND key = $2 AND user_id = $3

-- name: remember_purged
INSERT INTO purged_facts (scope, key_hash, version) VALUES ($1, $2, $3)
ON CONFLICT (scope, key_hash) DO UPDATE SET version = excluded.version

-- name: cited
SELECT unnest(evidence) FROM facts WHERE scope = $1 AND evidence <> '{}' AND evidence && $2::uuid[]

-- name: drop_evidence
UPDATE facts SET evidence = array_remove(evidence, $2::uuid)
WHERE scope = $1 AND evidence <> '{}' AND evidence @> ARRAY[$2::uuid]

-- name: writers
SELECT DISTINCT principal FROM facts WHERE scope = $1 AND key = $2 AND user_id = ''
