"""What `connect` writes for an agent, and where."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory_service.agents.agent import Agent

Json = dict[str, Any]

_SECONDS = 10  # the hook's own deadline comes long before
_SECONDS_AT_THE_END = 3  # Codex allows no more


@dataclass(frozen=True)
class Setup:
    """`events` are those worth a hook. None of them can gate a tool, or replaces something that the agent does."""

    agent: Agent
    title: str
    folder: str
    hooks_file: str
    servers_file: str
    events: str
    sessions: str  # a pattern for its transcripts, below the user's folder
    home_variable: str = ""
    servers_key: str = "mcpServers"
    hooks_header: Json = field(default_factory=dict)  # what the hooks' file must hold beside them
    plugin: Path | None = None  # for an agent without command hooks: the script that its hooks' file is made from
    steps: tuple[str, ...] = ()  # what the user must do by hand
    project_steps: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.agent.name

    def paths(self, project: Path | None) -> tuple[Path, Path]:
        """The files for its hooks and for its MCP servers: the user's, or those of a project's folder."""
        folder = project / self.folder if project else self.user_folder()
        return folder / self.hooks_file, folder / self.servers_file

    def user_folder(self) -> Path:
        return self.moved_home() or Path.home() / self.folder

    def transcripts(self) -> list[Path]:
        return list(self.user_folder().glob(self.sessions))

    def moved_home(self) -> Path | None:
        return Path(chosen).expanduser().absolute() if (chosen := os.environ.get(self.home_variable)) else None

    def hook(self, event: str, command: str) -> Json:
        """One item of an event's list."""
        return {"hooks": [{"type": "command", "command": command, "timeout": self.seconds(event)}]}

    def seconds(self, event: str) -> int:
        return _SECONDS_AT_THE_END if event == self.agent.end_event else _SECONDS

    def server(self, program: str, arguments: list[str]) -> Json:
        """Our entry among its MCP servers."""
        return {"command": program, "args": arguments}
