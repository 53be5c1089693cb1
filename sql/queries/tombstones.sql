-- name: add
INSERT INTO tombstones AS t (scope, hash, at) SELECT $1, given.* FROM unnest($2::bytea[], $3::timestamptz[]) given
ON CONFLICT (scope, hash) DO UPDATE SET at = excluded.at WHERE t.at < excluded.at
RETURNING 1

-- name: among
SELECT hash, at FROM tombstones WHERE scope = $1 AND hash = ANY($2::bytea[])

-- name: among_several
SELECT hash, max(at) AS at FROM tombstones WHERE scope = ANY($1::integer[]) AND hash = ANY($2::bytea[]) GROUP BY hash

-- name: remove
DELETE FROM tombstones WHERE scope = $1 AND hash = ANY($2::bytea[])

-- name: free_keys
DELETE FROM idempotency_keys WHERE scope = $1 AND key_hash = ANY($2::bytea[]) AND memory IS NULL
