"""Where Cursor keeps its hooks and its MCP servers."""

from memory_service.agents.cursor import AGENT
from memory_service.agents.setup import Json, Setup


class _Setup(Setup):
    def hook(self, event: str, command: str) -> Json:
        return {"command": command, "timeout": self.seconds(event)}

    def server(self, program: str, arguments: list[str]) -> Json:
        """Cursor does not start a server in the workspace."""
        return super().server(program, [*arguments, "--folder", "${workspaceFolder}"])


SETUP = _Setup(
    AGENT,
    "Cursor",
    folder=".cursor",
    sessions="projects/*/agent-transcripts/**/*.jsonl",
    hooks_file="hooks.json",
    servers_file="mcp.json",
    events="sessionStart beforeSubmitPrompt postToolUse postToolUseFailure subagentStop afterAgentResponse preCompact "
    "sessionEnd",
    hooks_header={"version": 1},
    steps=("Check that the memory server is switched on in its MCP settings.",),
    project_steps=("Trust the workspace, or Cursor does not run its hooks.",),
)
