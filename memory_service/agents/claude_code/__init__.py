"""Claude Code."""

from memory_service.agents.agent import Agent


class ClaudeCode(Agent):
    name = "claude-code"
    aliases = ("claude",)

    def folder_now(self) -> str:
        from memory_service.agents.claude_code.transcript import latest_folder

        return latest_folder()


AGENT = ClaudeCode()
