"""`memory-service`. Exit codes: 0 done, 1 failed or not found, 2 wrong usage."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from memory_service import __version__
from memory_service.cli import commands
from memory_service.cli.output import fail
from memory_service.protocol.errors import ServiceError, SetupError

_MODULE_OF = {name: module for module, names in commands.BY_MODULE.items() for name in names}


class _Commands(click.Group):
    """Imports only the module of the command that is run, so that a search does not wait for the server's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF:
            return None
        members = vars(import_module(f"{commands.__name__}.{_MODULE_OF[cmd_name]}")).values()
        command = next(one for one in members if isinstance(one, click.Command) and one.name == cmd_name)
        command.short_help = command.get_short_help_str(limit=200)  # wrapped in the list of commands, not cut off
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ServiceError as error:
            fail(error.detail, error.problem)
        except SetupError as error:
            fail(str(error))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="memory-service")
def cli() -> None:
    """A memory for AI agents that stays useful however much it records."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    cli(prog_name="memory-service")
