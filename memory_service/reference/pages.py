"""Which pages there are."""

from memory_service.reference import commands, formats, methods, routes, settings, tools

_NOTICE = "<!-- Written from the code by `make openapi`. Do not edit. -->"
_PAGES = {
    "cli.md": commands.blocks,
    "http.md": routes.blocks,
    "mcp.md": tools.blocks,
    "client.md": methods.blocks,
    "settings.md": settings.blocks,
    "formats.md": formats.blocks,
}


def pages() -> dict[str, str]:
    return {name: "\n\n".join([_NOTICE, *filter(None, blocks())]) + "\n" for name, blocks in _PAGES.items()}
