-- An answer keeps a copy of the prompt that it answers, so that pruning the prompt changes nothing. Where the person
-- typed several prompts before the answer, `request` is a copy of the first that asked for something.
-- Forgetting a prompt clears its copy and its id. `prompted_at` stays, so that no earlier prompt takes its place.
ALTER TABLE memories ADD prompt text, ADD prompt_id uuid, ADD prompted_at timestamptz, ADD request text, ADD request_id uuid;

-- The answers of each session, long and short. sql/queries/turns.sql repeats this condition.
CREATE INDEX memories_answers ON memories (scope, session_id, occurred_at, id)
    WHERE session_id IS NOT NULL
      AND (lower(thought_type) IN ('handoff', 'plan', 'changes') OR metadata ->> 'ends_turn' = 'true');

-- Release 0.1.0 hid each answer behind the next one, and tied none to its prompt. Mending that takes the tokeniser, so
-- the service does it when it starts (service/write/answers.py), for each project that is marked here.
ALTER TABLE totals ADD untied boolean NOT NULL DEFAULT false;
UPDATE totals SET untied = true;
