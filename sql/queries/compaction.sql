-- name: drop_statistics
DELETE FROM pg_statistic WHERE starelid IN (SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace)

-- name: new_transaction
SELECT pg_current_xact_id()::xid::text

-- name: any_older_snapshot
-- A transaction of any database holds back the snapshots of this one.
SELECT EXISTS (
    SELECT FROM pg_stat_activity
    WHERE pid <> pg_backend_pid()
      AND greatest(age(backend_xid), age(backend_xmin)) >= age($1::text::xid)
)

-- name: first_segment
SELECT min(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'

-- name: last_segment
SELECT max(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'
