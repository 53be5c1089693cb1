"""What `connect` and `disconnect` share."""

from difflib import unified_diff
from pathlib import Path

import click

from memory_service.capture.redact import redact
from memory_service.cli.calling import json_option, options
from memory_service.cli.output import safe
from memory_service.connect.agents import AGENTS
from memory_service.connect.connection import Connection
from memory_service.connect.files import Change
from memory_service.local.checkout import checkout_root

connection_options = options(
    click.argument("agent", type=click.Choice(list(AGENTS), case_sensitive=False)),
    click.option(
        "--scope",
        type=click.Choice(["user", "project"]),
        default="user",
        show_default=True,
        help="For all your projects, or only the one that you are in.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the changes, and make none."),
    json_option,
)

_WOULD = {"created": "Would create", "changed": "Would change", "removed": "Would remove"}


def connection_of(agent: str, scope: str) -> Connection:
    return Connection(AGENTS[agent], Path(checkout_root() or Path.cwd()) if scope == "project" else None)


def as_json(changes: list[Change], dry_run: bool) -> dict[str, object]:
    files = [{"path": str(change.path), "action": _action(change), "diff": _diff(change)} for change in changes]
    return {"dry_run": dry_run, "files": files}


def show_changes(changes: list[Change], dry_run: bool) -> None:
    for change in changes:
        click.echo(safe(f"{_WOULD[_action(change)] if dry_run else _action(change).title()} {change.path}"))
        if dry_run and (diff := _diff(change)):
            click.echo(safe(diff))


def _action(change: Change) -> str:
    return "created" if change.before is None else "removed" if change.after is None else "changed"


def _diff(change: Change) -> str:
    """The lines around a change may hold another server's token."""
    if change.private:
        return ""
    before, after = ((text or "").splitlines() for text in (change.before, change.after))
    return redact("\n".join(list(unified_diff(before, after, n=1, lineterm=""))[2:]))[0]
