"""API keys, which are managed on the database itself."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar

import click

from memory_service.cli.calling import json_option
from memory_service.cli.output import note, print_json, safe, wants_json, warn
from memory_service.cli.views import show_table, when
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.keys import Key, NewKey
from memory_service.protocol.times import read_bound, read_time
from memory_service.settings import Settings

if TYPE_CHECKING:
    from memory_service.store.database import Database

R = TypeVar("R")


@click.group()
def keys() -> None:
    """Make, list and revoke API keys, in the store that `serve` would use here."""


@keys.command()
@click.option("--principal", required=True, metavar="NAME", help="Whose key it is.")
@click.option("--role", required=True, type=click.Choice([role.value for role in Role], False), help="What it may do.")
@click.option("--workspace", default="default", show_default=True, help="The tenant that it belongs to.")
@click.option("-p", "--project", "projects", multiple=True, help="Only this project; may be repeated.")
@click.option("--application", is_flag=True, help="It may act for any user. Any other key is one person's.")
@click.option("--expires", metavar="TIME", help="When it stops working: a time, or an age such as 90d.")
@click.option("--save", is_flag=True, help="Have this machine's hooks and commands use this key.")
@click.option("--no-local-key", is_flag=True, help="With the first key, make none for them.")
@json_option
def create(
    principal: str,
    role: str,
    workspace: str,
    projects: tuple[str, ...],
    application: bool,
    expires: str | None,
    save: bool,
    no_local_key: bool,
) -> None:
    """Make a key and print it, once. From the first key on, every caller needs one."""
    from memory_service.service import keys

    if save and no_local_key:
        raise click.UsageError("--save and --no-local-key contradict each other.")
    try:
        grant = keys.Grant.of(
            workspace,
            principal,
            Role(role),
            [name for one in projects for name in one.split(",")],
            application,
            _expiry(expires),
        )
    except ServiceError as error:
        raise click.UsageError(error.detail) from None
    home = None if no_local_key else Settings.from_environment().home
    made = _on_the_store(lambda database: keys.create(database, grant, home, save=save))
    if wants_json():
        print_json(made)
    else:
        click.echo(made.key)
    _explain(made)


@keys.command("list")
@json_option
def list_keys() -> None:
    """List the keys, without their secrets."""
    from memory_service.service import keys

    found = _on_the_store(keys.listed)
    if wants_json():
        print_json({"results": found})
    elif found:
        local = keys.local_key_id(Settings.from_environment().home)
        rows = [
            (
                key.id,
                key.workspace,
                key.principal,
                key.role + " application" * key.application,
                _projects(key),
                when(key.last_used_at) if key.last_used_at else "never",
                _state(key, local),
            )
            for key in found
        ]
        show_table(["id", "workspace", "principal", "role", "projects", "last used", "state"], rows)
    else:
        note("No keys: the service answers only the user who runs it, on this machine.")


@keys.command()
@click.argument("key_id", metavar="ID")
@json_option
def revoke(key_id: str) -> None:
    """Revoke a key for good. ID is its id, or the key itself."""
    from memory_service.service import keys

    key = _on_the_store(lambda database: keys.revoke(database, key_id))
    if wants_json():
        print_json(key)
    else:
        click.echo(safe(f"Revoked {key.id}, the key of {key.principal}"))
    if key.id == keys.local_key_id(Settings.from_environment().home):
        warn("This machine's hooks and commands used that key. Give them another with `keys create --save`.")


def _on_the_store(work: Callable[["Database"], Awaitable[R]]) -> R:
    from memory_service.service.lifecycle import open_database

    async def run() -> R:
        async with open_database(Settings.from_environment()) as database:
            return await work(database)

    return asyncio.run(run())


def _expiry(text: str | None) -> datetime | None:
    try:
        return None if text is None else read_time(text)
    except ValueError:
        try:
            return (now := datetime.now(UTC)) + (now - read_bound(text))
        except ValueError as error:
            raise click.BadParameter(f"it {error}.", param_hint="--expires") from None


def _projects(key: Key) -> str:
    return ", ".join(key.projects or ["all"])


def _state(key: Key, local: str | None) -> str:
    if key.revoked_at:
        return f"revoked {when(key.revoked_at)}"
    if key.expires_at:
        return f"{'expired' if key.expires_at <= datetime.now(UTC) else 'expires'} {when(key.expires_at)}"
    return "used on this machine" if key.id == local else "in force"


def _explain(made: NewKey) -> None:
    note(
        f"Made key {made.id} for {made.principal}: {made.role} in workspace {made.workspace}, "
        f"projects: {_projects(made)}. Keep it now: it is not shown again."
    )
    if made.first:
        warn(
            "The service now needs a key from every caller. Set MEMORY_API_KEY, or send `Authorization: Bearer KEY`; "
            "that goes for the console and for MCP over HTTP too."
        )
    if (local := made.local_key) and local.id == made.id:
        note(f"This machine's hooks and commands now use it: it is saved in {local.path}.")
    elif local:
        note(
            f"Your hooks and commands on this machine go on working: a second key, {local.id} (admin of workspace "
            f"default), was made for them and saved in {local.path}, which only you can read."
        )
    elif made.first:
        warn("Until they have a key, this machine's commands are refused and its hooks spool their events.")
    if local and local.previous:
        note(f"The key that was in that file is now in {local.previous}.")
