"""Cursor."""

from memory_service.agents.agent import Agent, Payload, text_in

_TELLS_EVENTS_APART = """
    conversation_id generation_id hook_event_name tool_use_id duration tool_input command prompt text summary file_path
"""


class Cursor(Agent):
    name = "cursor"
    aliases = ("cursor-agent",)
    start_event = "sessionStart"
    prompt_event = "beforeSubmitPrompt"
    end_event = "sessionEnd"

    def wrote(self, payload: Payload) -> bool:
        return "cursor_version" in payload

    def session_of(self, payload: Payload) -> str:
        return text_in(payload, "session_id", "conversation_id")

    def folder_of(self, payload: Payload) -> str:
        match payload.get("workspace_roots"):
            case [str(root), *_]:
                return text_in(payload, "cwd") or root
        return text_in(payload, "cwd")

    def identity_of(self, payload: Payload) -> str:
        if not text_in(payload, "generation_id"):
            return ""
        from memory_service.capture.redact import redact  # the hash of a password would be a way to guess it

        return redact(" ".join(str(payload.get(name))[:2_000] for name in _TELLS_EVENTS_APART.split()))[0]

    def takes_context(self, payload: Payload) -> bool:
        return self.starts(payload)

    def reply(self, payload: Payload, context: str) -> Payload:
        return {"additional_context": context}

    def context_in(self, reply: Payload) -> str:
        return text_in(reply, "additional_context")


AGENT = Cursor()
