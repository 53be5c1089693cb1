"""The records of a coding session, as hooks and transcripts give them."""

from datetime import UTC, datetime, timedelta

_KINDS = {
    "plan": {"kind": "dispatch_summary"},
    "compaction": {"kind": "hook_event"},
    "choice": {"kind": "durable_memory", "tier": "warm"},
    "commit": {"kind": "execution_fact"},
    "pull_request": {"kind": "execution_fact"},
}


class Session:
    """Each method returns a capture, a minute after the one before."""

    def __init__(self, name="s-1", day=1, **fields):
        self.name = name
        self._time = datetime(2026, 3, 1, 9, tzinfo=UTC) + timedelta(days=day - 1)
        self._fields = {"project": "shop", "agent_id": "claude-code", "branch": "main", "session_id": name} | fields

    def record(self, thought_type, content, **metadata):
        self._time += timedelta(minutes=1)
        own = {"content": content, "thought_type": thought_type, "occurred_at": self._time.isoformat()}
        key = {"idempotency_key": f"{self.name} {self._time}", "metadata": metadata}
        return self._fields | own | key | _KINDS.get(thought_type, {})

    def prompt(self, text):
        return self.record("prompt", text)

    def answer(self, text):
        return self.record("handoff", text)

    def short_answer(self, text):
        return self.record("event", text, ends_turn=True)

    def edit(self, *files):
        return self.record("event", "A tool changed some files", files=files)

    def run(self, command, outcome, output="", **metadata):
        verdict = {"success": "passed", "failure": "failed"}.get(outcome, "ran, outcome unknown")
        content = f"Tests {verdict}: {command}\n{output}".strip()
        return self.record("result", content, outcome=outcome, command=command, **metadata)
