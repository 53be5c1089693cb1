"""Switching recording off and on."""

from pathlib import Path

import click

from memory_service.cli.calling import json_option, options
from memory_service.cli.output import note, print_json, safe, wants_json
from memory_service.connect.state import paused
from memory_service.local.checkout import repository_name
from memory_service.local.git import checkout_root, real_folder
from memory_service.local.pauses import EVERYTHING, FOLDER, REPOSITORY, SESSION, Pauses, Subject

_what = options(
    click.option(
        "--folder", type=click.Path(file_okay=False, path_type=Path), help="Only this folder and all below it."
    ),
    click.option("--repository", is_flag=True, help="Only the repository that you are in, in all its checkouts."),
    click.option("--session", "--session-id", "session", metavar="ID", help="Only this session."),
    json_option,
)


@click.command()
@_what
def pause(folder: Path | None, repository: bool, session: str | None) -> None:
    """Stop recording on this machine, by hooks and by ingest, until `resume`. Sessions still get their briefing."""
    _switch(folder, repository, session, is_paused=True)


@click.command()
@_what
def resume(folder: Path | None, repository: bool, session: str | None) -> None:
    """Undo the `pause` with the same options. What happened meanwhile is never ingested."""
    _switch(folder, repository, session, is_paused=False)


def _switch(folder: Path | None, repository: bool, session: str | None, *, is_paused: bool) -> None:
    pauses = Pauses()
    subjects: dict[Subject, str] = {}
    if folder:
        subjects[FOLDER, real_folder(str(folder))] = real_folder(str(folder))
    if repository:
        if (root := checkout_root()) is None:
            raise click.UsageError("This folder is in no git repository; use --folder.")
        subjects |= {one: repository_name(root) for one in pauses.subjects_of(root) if one[0] == REPOSITORY}
    if session is not None:
        if not session.strip():
            raise click.UsageError("--session is blank; `memory-service sessions` shows their ids.")
        subjects[SESSION, session.strip()] = session.strip()
    # A repository is paused under each of its marks, some of which only another of its checkouts has.
    others = {
        one: label for one, label in pauses.current().items() if one[0] == REPOSITORY and label in subjects.values()
    }
    for subject, label in (subjects | others or {(EVERYTHING, ""): ""}).items():
        pauses.set(subject, label, paused=is_paused)
    if wants_json():
        print_json({"paused": paused()})
    elif still := paused():
        click.echo(safe(f"Recording is off for {', '.join(still)}."))
    else:
        click.echo("Recording is on.")
    if is_paused and not wants_json():
        note("What is stored already stays; `memory-service forget` deletes it.")
