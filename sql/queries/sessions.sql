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

-- name: any_service
-- A service reads the keys twice a second. A session that is silent counts too, as a suspended process's does, unless
-- it may have been left by a pooler ($2) or by a machine that is gone. Of another role's sessions only the name shows.
SELECT EXISTS (
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = $1 AND pid <> pg_backend_pid()
      AND (state <> 'idle' OR state_change > clock_timestamp() - interval '3 seconds'
           OR NOT $2 AND (client_addr IS NULL OR client_addr IN ('127.0.0.1', '::1')))
)
