"""Listing, renaming and merging projects."""

import click

from memory_service.cli.calling import ask, connected, json_option
from memory_service.cli.output import fail, note, print_json, safe, wants_json, warn
from memory_service.cli.views import counted, show_table, when
from memory_service.client.here import asking_for
from memory_service.local.checkout import PROJECT_FILE, checkout_of
from memory_service.protocol.base import Operation
from memory_service.protocol.projects import (
    LIST_PROJECTS,
    MERGE_PROJECT,
    RENAME_PROJECT,
    RESOLVE_PROJECT,
    Moved,
    MoveProject,
    ProjectList,
)
from memory_service.protocol.reading import read

_PATIENCE_SECONDS = 24 * 3600


@click.group()
def projects() -> None:
    """List, rename and merge projects."""


@projects.command("list")
@json_option
def list_projects() -> None:
    """List the projects that hold records."""
    ask(LIST_PROJECTS, {}, _show)


def _show(listed: ProjectList) -> None:
    rows = [(one.name, f"{one.records:,}", when(one.last_at), ", ".join(one.remotes)) for one in listed.results]
    show_table(["project", "records", "latest", "remotes"], rows) if rows else note("There is no project yet.")


@projects.command()
@click.argument("project")
@click.argument("to", metavar="NEW_NAME")
@json_option
def rename(project: str, to: str) -> None:
    """Give a project another name. Its checkouts, and the keys that are limited to it, follow."""
    _move(RENAME_PROJECT, project, to)


@projects.command()
@click.argument("project")
@click.argument("to", metavar="INTO")
@json_option
def merge(project: str, to: str) -> None:
    """Move all of a project into another, with its checkouts. This cannot be undone."""
    _move(MERGE_PROJECT, project, to)


def _move(operation: Operation[..., Moved], project: str, to: str) -> None:
    with connected(_PATIENCE_SECONDS) as client:
        moved = client.call(operation, read(MoveProject, {"project": project, "to": to}))
    if wants_json():
        print_json(moved)
        return
    click.echo(safe(f"Moved {counted(moved.records, 'record')} to {moved.project}"))
    for warning in moved.warnings:
        warn(warning.message)
    note(f"Change {project} wherever you name it yourself, as in MEMORY_PROJECT or a program's calls.")


@projects.command()
@json_option
def allow() -> None:
    """Let this checkout read and write the project that its .memory-project file names."""
    checkout = checkout_of()
    if checkout is None or not checkout.declared:
        fail(f"No {PROJECT_FILE} file decides the project here, so there is nothing to allow.")
    with connected() as client:
        found = client.call(RESOLVE_PROJECT, asking_for(checkout, claim=True, allow=True))
    print_json(found) if wants_json() else click.echo(safe(f"This checkout now uses {found.project}"))
