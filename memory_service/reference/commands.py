"""The commands, from their own help."""

from collections.abc import Iterator

import click

from memory_service.cli.main import cli

_OPENING = """# The command line

Commands exit with 0 when done, 1 when they failed or found nothing under that id or key, and 2 on wrong usage. They
call the service at `MEMORY_URL` ([settings](settings.md)).
The project is [that of the folder](../projects.md) that you are in."""


def blocks() -> Iterator[str]:
    yield _OPENING
    yield from _sections(click.Context(cli, info_name="memory-service", terminal_width=116))


def _sections(context: click.Context) -> Iterator[str]:
    group = context.command
    if not isinstance(group, click.Group) or group.invoke_without_command:
        yield f"## {context.command_path.partition(' ')[2]}\n\n```text\n{context.get_help()}\n```"
    if not isinstance(group, click.Group):
        return
    for name in group.list_commands(context):
        if (command := group.get_command(context, name)) and not command.hidden:
            yield from _sections(click.Context(command, context, name, help_option_names=[]))
