"""Where each agent keeps its settings, which of its events are worth a hook, and what its user must do by hand."""

import os
from dataclasses import dataclass
from pathlib import Path

from memory_service.connect.files import Json

_SECONDS = 10  # the hook's own deadline comes long before
_SECONDS_AT_THE_END = 3  # Codex allows no more


@dataclass(frozen=True)
class Agent:
    """No event here can gate a tool, or replaces something that the agent does."""

    name: str
    title: str
    folder: str
    hooks_file: str
    servers_file: str
    events: str
    home_variable: str = ""
    servers_key: str = "mcpServers"
    steps: tuple[str, ...] = ()
    project_steps: tuple[str, ...] = ()

    def paths(self, project: Path | None) -> tuple[Path, Path]:
        """The files for its hooks and for its MCP servers: the user's, or those of a project's folder."""
        moved = Path(chosen).expanduser().absolute() if (chosen := os.environ.get(self.home_variable)) else None
        base = project or moved or Path.home()
        folder = moved if moved and not project and self.name != "gemini" else base / self.folder
        if self.name == "claude-code":
            return folder / self.hooks_file, base / (".mcp.json" if project else self.servers_file)
        return folder / self.hooks_file, folder / self.servers_file

    def hook(self, event: str, command: str) -> Json:
        """One item of an event's list."""
        seconds = _SECONDS_AT_THE_END if event.lower() == "sessionend" else _SECONDS
        if self.name == "cursor":
            return {"command": command, "timeout": seconds}
        handler = {"type": "command", "command": command, "timeout": seconds}
        if self.name == "gemini":
            handler |= {"name": "memory", "timeout": seconds * 1000}
        return {"hooks": [handler]}


_ALL = (
    Agent(
        "claude-code",
        "Claude Code",
        ".claude",
        "settings.json",
        ".claude.json",
        "SessionStart UserPromptSubmit PostToolUse PostToolUseFailure SubagentStop Stop Notification PreCompact "
        "SessionEnd",
        home_variable="CLAUDE_CONFIG_DIR",
        steps=("Allow the memory tools when it first asks, or in `/permissions`.",),
        project_steps=("Trust the folder, and approve the project's MCP server, when it asks.",),
    ),
    Agent(
        "codex",
        "Codex",
        ".codex",
        "hooks.json",
        "config.toml",
        "SessionStart UserPromptSubmit PostToolUse SubagentStop Stop PreCompact SessionEnd",
        home_variable="CODEX_HOME",
        servers_key="mcp_servers",
        steps=("Trust the new hooks in `/hooks`. Codex skips them until you do, and again whenever they change.",),
        project_steps=("Trust the project, or Codex does not read its `.codex` folder.",),
    ),
    Agent(
        "gemini",
        "Gemini CLI",
        ".gemini",
        "settings.json",
        "settings.json",
        "SessionStart BeforeAgent AfterTool AfterAgent Notification SessionEnd",
        home_variable="GEMINI_CLI_HOME",
        steps=("Trust the folders that you work in, and allow the memory tools when it asks.",),
        project_steps=("Accept its warning about the project's new hooks.",),
    ),
    Agent(
        "cursor",
        "Cursor",
        ".cursor",
        "hooks.json",
        "mcp.json",
        "sessionStart beforeSubmitPrompt postToolUse postToolUseFailure subagentStop afterAgentResponse preCompact "
        "sessionEnd",
        steps=("Check that the memory server is switched on in its MCP settings.",),
        project_steps=("Trust the workspace, or Cursor does not run its hooks.",),
    ),
)
AGENTS = {agent.name: agent for agent in _ALL}
