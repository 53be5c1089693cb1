"""Where Copilot CLI keeps its hooks and its MCP servers."""

from pathlib import Path

from memory_service.agents.copilot import AGENT
from memory_service.agents.setup import Json, Setup


class _Setup(Setup):
    def paths(self, project: Path | None) -> tuple[Path, Path]:
        if project is None:
            return super().paths(None)
        return project / ".github" / self.hooks_file, project / ".github" / "mcp.json"

    def hook(self, event: str, command: str) -> Json:
        return {"type": "command", "command": command, "timeoutSec": self.seconds(event)}

    def server(self, program: str, arguments: list[str]) -> Json:
        return {"type": "local", **super().server(program, arguments)}


SETUP = _Setup(
    AGENT,
    "Copilot CLI",
    folder=".copilot",
    sessions="session-state/*/events.jsonl",
    hooks_file="hooks/memory.json",
    servers_file="mcp-config.json",
    events="SessionStart UserPromptSubmit PostToolUse PostToolUseFailure SubagentStop Stop SessionEnd",
    home_variable="COPILOT_HOME",
    hooks_header={"version": 1},
    steps=("Allow the memory tools when it asks.",),
    project_steps=("Trust the folder, or Copilot does not run its hooks.",),
)
