"""The reference of the command line, derived from the commands. `make openapi` writes it to docs/cli.md."""

from collections.abc import Iterator

import click

from memory_service.cli.main import cli

_OPENING = """# The command line

`make openapi` writes this page from the commands' own help.

Commands exit with 0 when done, 1 when they failed or found nothing under that id or key, and 2 on wrong usage. They
call the service at `MEMORY_URL` ([settings](settings.md)). Inside a git checkout, the project is that checkout's.
"""


def as_text() -> str:
    return "\n".join([_OPENING, *_sections(click.Context(cli, info_name="memory-service", terminal_width=116))])


def _sections(context: click.Context) -> Iterator[str]:
    group = context.command
    if not isinstance(group, click.Group) or group.invoke_without_command:
        yield f"## {context.command_path.partition(' ')[2]}\n\n```text\n{context.get_help()}\n```\n"
    if not isinstance(group, click.Group):
        return
    for name in group.list_commands(context):
        if (command := group.get_command(context, name)) and not command.hidden:
            yield from _sections(click.Context(command, context, name, help_option_names=[]))


if __name__ == "__main__":
    print(as_text(), end="")
