"""GitHub Copilot CLI."""

from memory_service.agents.agent import Agent, Payload, event_of, text_in

_STAMP_CHARS = len("2026-01-01T00:00:00.000Z")
_UUID_CHARS = 36


class Copilot(Agent):
    name = "copilot"
    aliases = ("copilot-cli", "github-copilot")

    def wrote(self, payload: Payload) -> bool:
        """It also runs a repository's Claude Code hooks. Unlike Claude Code, it gives each payload a time."""
        if len(text_in(payload, "timestamp")) != _STAMP_CHARS or len(text_in(payload, "session_id")) != _UUID_CHARS:
            return False
        return "stop_reason" in payload or ("cwd" in payload and "transcript_path" not in payload)

    def session_of(self, payload: Payload) -> str:
        """A sub-agent's payloads have a session of their own."""
        return text_in(payload, "parent_agent_id", "session_id")

    def identity_of(self, payload: Payload) -> str:
        if not text_in(payload, "timestamp"):
            return ""
        from memory_service.capture.redact import redact  # the hash of a password would be a way to guess it

        names = ("session_id", "hook_event_name", "timestamp", "tool_input")
        return redact(" ".join(str(payload.get(name))[:2_000] for name in names))[0]

    def from_files(self, payload: Payload) -> dict[str, str]:
        if event_of(payload) != "Stop":
            return {}
        from memory_service.agents.copilot.transcript import last_answer

        return {"last_assistant_message": last_answer(text_in(payload, "transcript_path"))}

    def takes_context(self, payload: Payload) -> bool:
        return super().takes_context(payload) and not text_in(payload, "parent_agent_id")

    def reply(self, payload: Payload, context: str) -> Payload:
        return {"additionalContext": context}

    def context_in(self, reply: Payload) -> str:
        return text_in(reply, "additionalContext")


AGENT = Copilot()
