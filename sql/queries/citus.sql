-- `totals` is the first table with a scope. The others are sharded like it.

-- name: is_installed
SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')

-- name: is_distributed
SELECT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = to_regclass('totals') AND partmethod = 'h')

-- name: prepare_transaction
-- One connection to each node, so that each step sees the steps before it; and no table changes its type on the way.
SET LOCAL citus.multi_shard_modify_mode = 'sequential';
SET LOCAL citus.enable_local_reference_table_foreign_keys = off

-- name: local_tables
SELECT name, EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass(name) AND attname = 'scope')
FROM unnest($1::text[]) WITH ORDINALITY AS given (name, position)
WHERE to_regclass(name) IS NOT NULL
  AND NOT EXISTS (
    SELECT FROM pg_dist_partition WHERE logicalrelid = to_regclass(name) AND (partmethod = 'h' OR repmodel = 't'))
ORDER BY position

-- name: copy_to_every_node
SELECT create_reference_table($1::text::regclass)

-- name: shard
SELECT create_distributed_table($1::text::regclass, 'scope', shard_count => $2)

-- name: shard_like_totals
SELECT create_distributed_table($1::text::regclass, 'scope', colocate_with => 'totals')

-- name: drop_local_rows
SELECT truncate_local_data_after_distributing_table($1::text::regclass)

-- name: touch_every_shard
SELECT count(*) FROM totals

-- name: spread
SELECT count(DISTINCT shardid), count(DISTINCT groupid)
FROM pg_dist_shard JOIN pg_dist_placement USING (shardid) WHERE logicalrelid = 'totals'::regclass
