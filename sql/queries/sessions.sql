-- name: pgvector
SELECT extversion, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'

-- name: array_types
SELECT '{smallint[], integer[], bigint[], bytea[], uuid[], halfvec[]}'::regtype[]::oid[]

-- name: role_settings
SELECT unnest(setconfig) FROM pg_db_role_setting
WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = session_user)
  AND setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())

-- name: altering_role
SELECT format('ALTER ROLE %I IN DATABASE %I SET %s = %L', session_user, current_database(), $1::text, $2::text)

-- name: set
SELECT set_config($1, $2, false)
