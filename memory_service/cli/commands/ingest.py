import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from memory_service.capture import names
from memory_service.capture import tags as tag_rules
from memory_service.capture.clean import Cleaner
from memory_service.cli.calling import connected, json_option
from memory_service.cli.output import console, note, print_json, styled, wants_json, warn
from memory_service.client import Client, Unreachable
from memory_service.ingest.job import Job
from memory_service.ingest.report import Remark, Report
from memory_service.ingest.run import ingest
from memory_service.local.checkout import current_project

_LOGGED_EVERY_SECONDS = 5


def _known_encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        return name and b"text".decode(name, "replace") and name
    except (LookupError, UnicodeError):
        raise click.BadParameter("there is no such encoding; try cp1251, shift_jis or gbk.") from None


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("-p", "--project", help="The project. By default, that of the git checkout you are in.")
@click.option("-t", "--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Give the records this tag too.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out the files and folders that match.")
@click.option("--encoding", callback=_known_encoding, help="Of files that are not Unicode, if not Windows-1252.")
@click.option("-n", "--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@json_option
def command(
    paths: tuple[Path, ...],
    project: str | None,
    tags: tuple[str, ...],
    exclude: tuple[str, ...],
    encoding: str | None,
    dry_run: bool,
) -> None:
    """Read Markdown, files of captures and agents' transcripts.

    A PATH is a file or a folder. Run it again whenever they change: nothing is added twice, an edited section
    supersedes its old text, and a removed one leaves ordinary recall.
    """
    report = Report(dry_run=dry_run)
    with connected(timeout=300) as client, _progress() as progress:
        job = Job(
            client=_answering(client, or_none=dry_run),
            project=names.project(Cleaner().exact("project", project or current_project())),
            project_chosen=bool(project),
            tags=tag_rules.read(",".join(tags), Cleaner()),
            excluded=exclude,
            encoding=encoding,
            report=report,
            progress=progress,
        )
        ingest(job, paths)
    print_json(report) if wants_json() else _show(report)
    sys.exit(1 if report.errors else 0)


def _answering(client: Client, *, or_none: bool) -> Client | None:
    try:
        client.health()
    except Unreachable as error:
        if not or_none:
            raise
        warn(f"{error} The files are checked, and everything in them counts as new.")
        return None
    return client


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Looking", total=None)
        logged = time.monotonic()

        def advance(stage: str, done: int, total: int) -> None:
            nonlocal logged
            bar.update(task, description=stage, completed=done, total=total)
            if bar.disable and time.monotonic() > logged + _LOGGED_EVERY_SECONDS:
                logged = time.monotonic()
                note(f"{stage}: {done:,} of {total:,}")

        yield advance


def _show(report: Report) -> None:
    _list("Skipped", "dim", report.skipped, most=3)
    _list("Warning", "yellow", report.warnings, most=20)
    _list("Error", "bold red", report.errors, most=100)
    into = f" into {', '.join(report.projects)}" if report.projects else ""
    counts = ", ".join(f"{getattr(report, name):,} {name}" for name in ("added", "updated", "removed", "unchanged"))
    rest = "".join(
        f"; {_counted(number, noun)}"
        for number, noun in ((report.links, "link"), (len(report.errors), "error"))
        if number
    )
    console().print(styled(f"Read {_counted(report.files, 'file')}{into}: {counts}{rest}."), soft_wrap=True)
    if report.dry_run:
        console().print("This was a dry run: nothing was changed.")


def _list(label: str, style: str, remarks: list[Remark], most: int) -> None:
    for remark in remarks[:most]:
        console(stderr=True).print(styled(f"{label}: ", style) + styled(remark), soft_wrap=True)
    if len(remarks) > most:
        note(f"And {len(remarks) - most:,} more; --json lists them all.")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
