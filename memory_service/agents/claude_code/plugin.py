"""The plugin in clients/claude-code gives way to `connect`, whose saved settings may name another service.

The hook command imports this, so it is quick to load.
"""

import os

from memory_service.agents.agent import Payload, object_in, objects_in, text_in
from memory_service.local import quick_json

NAME = "memory-service"
OPTION = "--plugin"


def is_hooked_by_connect(event: str) -> bool:
    return any(
        _is_here(
            text_in(handler, "command").partition(" claude-code")[0].strip("'\"").replace("'\"'\"'", "'"), "memory-hook"
        )
        for settings in _settings(_project())
        for group in objects_in(settings.get("hooks"), event)
        for handler in objects_in(group, "hooks")
    )


def is_served_by_connect() -> bool:
    files = [(_moved_home() or os.path.expanduser("~"), ".claude.json"), (_project(), ".mcp.json")]
    servers = (server for file in files for server in object_in(_read(*file), "mcpServers").values())
    return any(_is_here(text_in(server, "command"), "memory-service") for server in servers)


def is_enabled(project: str) -> bool:
    choices: Payload = {}
    for settings in _settings(project):
        choices |= object_in(settings, "enabledPlugins")
    return any(name.startswith(f"{NAME}@") and is_on is True for name, is_on in choices.items())


def _is_here(path: str, program: str) -> bool:
    """An entry may be left from an installation that is gone, or be a colleague's."""
    return os.path.basename(path).removesuffix(".exe") == program and os.access(path, os.X_OK)


def _settings(project: str) -> list[Payload]:
    """Each outranks those before it."""
    return [
        _read(_moved_home() or os.path.expanduser("~/.claude"), "settings.json"),
        _read(project, ".claude/settings.json"),
        _read(project, ".claude/settings.local.json"),
    ]


def _moved_home() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR", ""))


def _project() -> str:
    return os.environ.get("CLAUDE_PROJECT_DIR", "")


def _read(folder: str, name: str) -> Payload:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return quick_json.object_in(file.read()) or {}
    except OSError:
        return {}
