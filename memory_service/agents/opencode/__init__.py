"""OpenCode. It has no command hooks, so `plugin.js` calls the hook command, with payloads of our own making."""

from memory_service.agents.agent import Agent, Payload, event_of, text_in


class OpenCode(Agent):
    name = "opencode"
    start_event = "session.start"
    prompt_event = "chat.message"
    database = "opencode*.db"

    def identity_of(self, payload: Payload) -> str:
        """The id of the part or the message, which its transcript has too."""
        own = text_in(payload.get("part"), "id") or text_in(payload.get("info"), "id")
        return f"{self.name}:{own}" if own and event_of(payload) != self.start_event else ""


AGENT = OpenCode()
