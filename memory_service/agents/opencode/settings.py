"""Where OpenCode keeps its plugins and its MCP servers."""

import os
from pathlib import Path

from memory_service.agents.opencode import AGENT
from memory_service.agents.setup import Json, Setup


class _Setup(Setup):
    def paths(self, project: Path | None) -> tuple[Path, Path]:
        plugin, servers = super().paths(project)
        with_comments = servers.with_suffix(".jsonc")
        return plugin, with_comments if with_comments.is_file() and not servers.is_file() else servers

    def transcripts(self) -> list[Path]:
        return list(Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share").glob(self.sessions))

    def user_folder(self) -> Path:
        return (self.moved_home() or Path.home() / ".config") / "opencode"

    def hook(self, event: str, command: str) -> Json:
        return {"command": command, "timeout": self.seconds(event)}

    def server(self, program: str, arguments: list[str]) -> Json:
        return {"type": "local", "command": [program, *arguments]}


SETUP = _Setup(
    AGENT,
    "OpenCode",
    folder=".opencode",
    sessions="opencode/opencode.db",
    hooks_file="plugins/memory-service.js",
    servers_file="opencode.json",
    events="session.start chat.message tool.completed message.completed",
    home_variable="XDG_CONFIG_HOME",
    servers_key="mcp",
    plugin=Path(__file__).with_name("plugin.js"),
)
