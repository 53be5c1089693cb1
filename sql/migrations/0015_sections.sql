-- Where a briefing shows the record. Without this, each section that is empty would read the whole project.
ALTER TABLE memories ADD section text COLLATE "C" GENERATED ALWAYS AS (CASE
    WHEN fact_key IS NOT NULL THEN 'fact'
    WHEN source IN ('rule:quoted', 'rule:reworded') THEN 'rule'
    WHEN kind = 'durable_memory' AND tier <> 'durable' AND source = 'messages' THEN 'message'
    WHEN kind = 'durable_memory' AND tier <> 'durable' AND lower(thought_type) = 'choice' THEN 'choice'
    WHEN (kind = 'durable_memory' OR tier = 'durable') AND lower(thought_type) = 'reference' THEN 'reference'
    WHEN kind = 'durable_memory' OR tier = 'durable' THEN 'lasting'
    WHEN kind IN ('user_prompt', 'hook_event') THEN 'noise'
    WHEN session_id IS NULL AND kind = 'dispatch_summary' THEN 'report'
    WHEN session_id IS NULL THEN 'result'
    WHEN kind = 'dispatch_summary' OR lower(thought_type) IN ('commit', 'pull_request', 'changes') THEN 'work'
    WHEN metadata ->> 'outcome' IN ('success', 'failure') THEN 'run'
    WHEN metadata ->> 'outcome' IS DISTINCT FROM 'unknown' THEN 'result'
END) STORED;
CREATE INDEX memories_sections ON memories (scope, user_id, section, occurred_at, id) WHERE visibility = 0;
