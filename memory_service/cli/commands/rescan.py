"""Applying today's rules for secrets to a store: show what would change, ask, and change it."""

import shlex
import sys

import click

from memory_service.cli.calling import catch_up, connected, json_option
from memory_service.cli.output import fail, note, print_json, safe, wants_json, warn
from memory_service.cli.views import counted
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.rescan import Rescanned

_PATIENCE_SECONDS = 24 * 3600


@click.command()
@click.option("-p", "--project", help="Only this project. By default all, also inside a checkout.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@json_option
def rescan(project: str | None, yes: bool, dry_run: bool) -> None:
    """Remove from the store the secrets and the output of tools that today's rules would not keep."""
    with connected(_PATIENCE_SECONDS) as client:
        catch_up(client)
        reply = client.rescan(project=project, apply=yes and not dry_run)
        if not (yes or dry_run) and (reply.records or reply.notes or reply.queries):
            _show(reply)
            _ask()
            reply = client.rescan(project=project, apply=True)
    print_json(reply) if wants_json() else _show(reply)


def _show(reply: Rescanned) -> None:
    say = note if wants_json() else click.echo
    for example in () if reply.applied else reply.examples:
        say(safe(f"{example.id}  {' '.join(example.text.split())}"))
    counts = f"{reply.records:,} of {counted(reply.scanned, 'record')}, {counted(reply.notes, 'note')}"
    say(f"{'Rewrote' if reply.applied else 'To rewrite:'} {counts}, and {reply.queries:,} of the logged queries.")
    for fact in reply.facts:
        command = shlex.join(["memory-service", "fact", "retract", fact.key, "--purge", "--project", fact.project])
        warn(f"The fact {fact.key} holds a secret, or once did. `{command}` deletes it.")
    if reply.applied and (reply.records or reply.notes or reply.queries):
        note("`memory-service compact` removes the old text from the database's files.")


def _ask() -> None:
    click.echo("Rewrite them for good? [y/N] ", nl=False, err=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        why = "Nothing was changed. Answer y, or add --yes."
        fail(why, ServiceError(409, "not_confirmed", why).problem)
