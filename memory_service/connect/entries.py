"""Our entries among an agent's settings. Pure: each function returns new settings, or raises `ValueError`."""

import re
from typing import Any

from memory_service.connect.files import Json

SERVER_NAMES = ("memory", "memory-service")  # the second, when another server has the first

_OUR_HOOK = re.compile(r"""(?:^|[\s/\\'"])memory-hook(?:\.exe)?['"]?\s""")
_OUR_PROGRAM = re.compile(r"(?:^|[/\\])memory-service(?:\.exe)?$")


def hook_commands(settings: Json) -> dict[str, list[str]]:
    """Our commands, by event."""
    found = {
        event: [one["command"] for item in items for one in _handlers(item) if _is_our_hook(one)]
        for event, items in _section(settings, "hooks").items()
        if isinstance(items, list)
    }
    return {event: commands for event, commands in found.items() if commands}


def with_hooks(settings: Json, wanted: dict[str, Json]) -> Json:
    """With these hooks of ours and no others. Everyone else's stay, in their order."""
    hooks, ours = dict(_section(settings, "hooks")), hook_commands(settings)
    for event in dict.fromkeys([*ours, *wanted]):
        items = [] if hooks.get(event) is None else hooks[event]
        if not isinstance(items, list):
            raise ValueError(f"`hooks.{event}` is not a list")
        if event in wanted and wanted[event] in items and len(ours[event]) == 1:
            continue
        hooks[event] = [rest for item in items for rest in _without_ours(item)]
        hooks[event] += [wanted[event]] if event in wanted else []
        if not hooks[event]:
            del hooks[event]
    return _with_section(settings, "hooks", hooks)


def server_name(settings: Json, key: str) -> str | None:
    """The name of our MCP server, if it is there."""
    return next((name for name, server in _section(settings, key).items() if _is_our_server(server)), None)


def server_words(server: Any) -> list[str]:
    """The program of an MCP server and its arguments. OpenCode has them in one list."""
    match server:
        case {"command": list(words)}:
            return list(map(str, words))
        case {"command": program, "args": list(arguments)}:
            return list(map(str, [program, *arguments]))
    return []


def with_server(settings: Json, key: str, wanted: Json | None) -> Json:
    """What the user has added to our entry, such as a list of allowed tools, stays."""
    servers, name = dict(_section(settings, key)), server_name(settings, key)
    if wanted is None:
        return _with_section(settings, key, {one: server for one, server in servers.items() if one != name})
    name = name or next((one for one in SERVER_NAMES if one not in servers), None)
    if name is None:
        raise ValueError(f"other MCP servers have the names {' and '.join(SERVER_NAMES)}")
    return _with_section(settings, key, servers | {name: servers.get(name, {}) | wanted})


def _section(settings: Json, key: str) -> Json:
    section = settings.get(key)
    if section is not None and not isinstance(section, dict):
        raise ValueError(f"`{key}` does not hold named entries")
    return section or {}


def _with_section(settings: Json, key: str, section: Json) -> Json:
    if section == _section(settings, key):
        return settings
    return settings | {key: section} if section else {name: value for name, value in settings.items() if name != key}


def _handlers(item: Any) -> list[Any]:
    """Cursor lists handlers; the others list groups of them."""
    return item["hooks"] if isinstance(item, dict) and isinstance(item.get("hooks"), list) else [item]


def _without_ours(item: Any) -> list[Any]:
    others = [handler for handler in _handlers(item) if not _is_our_hook(handler)]
    if len(others) == len(_handlers(item)):
        return [item]
    return [item | {"hooks": others}] if others else []


def _is_our_hook(handler: Any) -> bool:
    return (
        isinstance(handler, dict) and isinstance(line := handler.get("command"), str) and bool(_OUR_HOOK.search(line))
    )


def _is_our_server(server: Any) -> bool:
    words = server_words(server)
    return words[1:2] == ["mcp"] and bool(_OUR_PROGRAM.search(words[0]))
