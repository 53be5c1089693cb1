-- The prompts of a project from before there were rules. The service takes their rules when it starts.
ALTER TABLE totals ADD rules_untaken boolean NOT NULL DEFAULT false;
UPDATE totals SET rules_untaken = true;

-- Every briefing lists the rules and counts the suspects that wait. Their queries repeat these conditions.
CREATE INDEX memories_rules ON memories (scope, occurred_at, id) WHERE source IN ('rule:quoted', 'rule:reworded');
CREATE INDEX memories_waiting ON memories (scope, gist) WHERE suspicion >= 60;
