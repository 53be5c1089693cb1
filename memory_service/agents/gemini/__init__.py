"""Gemini CLI."""

from memory_service.agents.agent import Agent, Payload, event_of, text_in


class Gemini(Agent):
    name = "gemini"
    aliases = ("gemini-cli",)
    prompt_event = "BeforeAgent"

    def from_files(self, payload: Payload) -> dict[str, str]:
        if event_of(payload) != "AfterAgent" and text_in(payload, "tool_name") != "exit_plan_mode":
            return {}
        from memory_service.agents.gemini.transcript import missing_from

        return missing_from(payload)

    def takes_context(self, payload: Payload) -> bool:
        """After `/clear` it throws the start's context away."""
        return super().takes_context(payload) and text_in(payload, "source") != "clear"


AGENT = Gemini()
