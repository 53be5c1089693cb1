"""Sharing what is yours, and listing and erasing users."""

from typing import Any

import click

from memory_service.cli.calling import ask, given, json_option, written_project_option
from memory_service.cli.views import counted, show_more, show_table
from memory_service.protocol.users import ERASE_USER, LIST_USERS, SHARE, Erased, UserPage


@click.command()
@click.argument("id", metavar="[ID]", required=False)
@click.option("--session", "--session-id", "session_id", help="A session of yours, also as it goes on.")
@click.option("--all-sessions", is_flag=True, help="All your sessions in the project, later ones too.")
@click.option("--undo", is_flag=True, help="Take it back.")
@written_project_option
@json_option
def share(undo: bool, **fields: Any) -> None:
    """Let everyone in the project see a record of yours, a session, or all your sessions."""
    done = "Took back" if undo else "Shared"
    ask(
        SHARE,
        given(fields) | {"shared": not undo},
        lambda reply: click.echo(f"{done} {counted(reply.records, 'record')}"),
    )


@click.group()
def users() -> None:
    """List users, and erase one."""


@users.command("list")
@click.option("-p", "--project", help="Only those with records in this project.")
@click.option("--cursor", help="Where the page before ended.")
@json_option
def list_users(**fields: Any) -> None:
    """List the users who have records of their own."""
    ask(LIST_USERS, given(fields), _show)


def _show(page: UserPage) -> None:
    show_table(
        ["user", "records", "projects"],
        [(one.user_id, f"{one.records:,}", ", ".join(one.projects)) for one in page.results],
    )
    show_more(page.next_cursor)


@users.command()
@click.argument("user_id")
@click.confirmation_option(
    "-y", "--yes", prompt="Delete all of this user's records, facts and queries for good?", help="Do not ask."
)
@json_option
def erase(user_id: str) -> None:
    """Delete all that is one user's, in every project."""
    ask(ERASE_USER, {"user_id": user_id}, _show_erased)


def _show_erased(erased: Erased) -> None:
    click.echo(f"Forgot {counted(erased.records, 'record')} and {counted(erased.fact_versions, 'version')} of facts")
