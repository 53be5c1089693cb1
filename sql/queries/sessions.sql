-- name: pgvector
SELECT extversion, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'

-- name: array_types
-- The columns are those of the driver's own, far slower, look-up.
SELECT t.oid, nspname AS ns, typname AS name, typelem AS elemtype, typelem::regtype::text AS elemtype_name,
       typdelim AS elemdelim, NULL AS basetype, NULL AS range_subtype, NULL AS attrtypoids
FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
WHERE t.oid = ANY('{smallint[], integer[], bigint[], bytea[], uuid[], halfvec[]}'::regtype[])

-- name: role_settings
SELECT unnest(setconfig) FROM pg_db_role_setting
WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = session_user)
  AND setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())

-- name: altering_role
SELECT format('ALTER ROLE %I IN DATABASE %I SET %s = %L', session_user, current_database(), $1::text, $2::text)

-- name: set
SELECT set_config($1, $2, false)
