"""Writing to the terminal. Stored text is shown as text: never as markup, never as an escape sequence."""

import re
import sys
from typing import NoReturn

import click
import msgspec
from rich.console import Console
from rich.text import Text

from memory_service.protocol import jsontext

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(file=stream, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 120)


def safe(text: str) -> str:
    """With control characters spelled out, as JSON spells them."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def styled(text: object, style: str = "") -> Text:
    return Text(safe(str(text)), style=style)


def print_json(reply: object) -> None:
    click.echo(safe(msgspec.json.format(jsontext.encode(reply)).decode()))


def wants_json() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get("json"))


def note(message: str) -> None:
    console(stderr=True).print(styled(message, "dim"), soft_wrap=True)


def warn(message: str) -> None:
    console(stderr=True).print(styled("Warning: ", "yellow") + styled(message), soft_wrap=True)


def fail(message: str, problem: object = None) -> NoReturn:
    if problem and wants_json():
        print_json({"error": problem})
    console(stderr=True).print(styled("Error: ", "bold red") + styled(message), soft_wrap=True)
    sys.exit(1)
