"""Where Claude Code keeps its hooks and its MCP servers."""

from pathlib import Path

from memory_service.agents.claude_code import AGENT
from memory_service.agents.setup import Setup


class _Setup(Setup):
    def paths(self, project: Path | None) -> tuple[Path, Path]:
        """Its servers are listed beside its folder, not in it."""
        servers = project / ".mcp.json" if project else (self.moved_home() or Path.home()) / self.servers_file
        return super().paths(project)[0], servers


SETUP = _Setup(
    AGENT,
    "Claude Code",
    folder=".claude",
    sessions="projects/**/*.jsonl",
    hooks_file="settings.json",
    servers_file=".claude.json",
    events="SessionStart UserPromptSubmit PostToolUse PostToolUseFailure SubagentStop Stop Notification PreCompact "
    "PostCompact SessionEnd",
    home_variable="CLAUDE_CONFIG_DIR",
    steps=("Allow the memory tools when it first asks, or in `/permissions`.",),
    project_steps=("Trust the folder, and approve the project's MCP server, when it asks.",),
)
