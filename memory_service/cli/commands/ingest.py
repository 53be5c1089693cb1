"""Reading files and past sessions into the store."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import click
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from memory_service.capture import names
from memory_service.capture import tags as tag_rules
from memory_service.capture.clean import Cleaner
from memory_service.cli.calling import connected, json_option, project_here
from memory_service.cli.output import console, note, print_json, styled, wants_json, warn
from memory_service.client import Client, Unreachable
from memory_service.ingest.job import Job, Remark, Report
from memory_service.ingest.run import ingest
from memory_service.settings import Settings

_LOGGED_EVERY_SECONDS = 5
_POLL_SECONDS = 0.5


def _known_encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        return name and b"text".decode(name, "replace") and name
    except (LookupError, UnicodeError):
        raise click.BadParameter("there is no such encoding; try cp1251, shift_jis or gbk.") from None


@click.command("ingest")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("-p", "--project", help="The project. By default, that of the folder you are in.")
@click.option("-t", "--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Give the records this tag too.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out the files and folders that match.")
@click.option("--encoding", callback=_known_encoding, help="Of files that are not Unicode, if not Windows-1252.")
@click.option("--restore", is_flag=True, help="Also store again what was forgotten.")
@click.option("--allow-older", is_flag=True, help="Let this checkout replace notes that came from a newer commit.")
@click.option("--shared", is_flag=True, help="Share what comes from another memory product and names no user.")
@click.option("-n", "--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--wait/--no-wait", default=None, help="Stay until it can be found by meaning. On a terminal it does.")
@json_option
def ingest_paths(
    paths: tuple[Path, ...],
    project: str | None,
    tags: tuple[str, ...],
    exclude: tuple[str, ...],
    dry_run: bool,
    **options: Any,
) -> None:
    """Read Markdown, captures, transcripts and other products' memories.

    A PATH is a file or a folder. Run it again whenever they change: nothing is added twice, an edited section
    supersedes its old text, and a removed one leaves ordinary recall.

    An error stops nothing else, and makes the exit code 1. The JSON report has `dry_run`, `projects`, `files`,
    `added`, `updated`, `removed`, `unchanged`, `forgotten` and `links`, and the lists `skipped`, `warnings` and
    `errors`, whose items have `file`, `line` and `message`. Without a service, a dry run counts everything as new.
    """
    run_ingest(
        paths,
        project=names.project(Cleaner().exact("project", project or project_here(writing=not dry_run))),
        dry_run=dry_run,
        project_chosen=bool(project),
        tags=tag_rules.read(",".join(tags), Cleaner()),
        excluded=exclude,
        **options,
    )


def run_ingest(paths: Sequence[Path], *, dry_run: bool = False, wait: bool | None = None, **options: Any) -> None:
    """With the options of a `Job`. It shows its progress and its report, and exits."""
    report, keep_output = Report(dry_run=dry_run), Settings.from_environment().keep_output
    with connected(timeout=300, counted=False) as client, _progress() as progress:
        ingest(
            Job(
                _answering(client, or_none=dry_run),
                keep_output=keep_output,
                report=report,
                progress=progress,
                **options,
            ),
            paths,
        )
    print_json(report) if wants_json() else _show(report)
    if not dry_run and (sys.stderr.isatty() if wait is None else wait):
        _follow_embedding()
    sys.exit(1 if report.errors else 0)


def _follow_embedding() -> None:
    """Noise is embedded last, and is not waited for."""
    most = 0
    with suppress(KeyboardInterrupt), connected() as client, _progress() as progress:
        while (health := client.health()).model_state != "failed":
            if not (waiting := health.pending_embeddings - health.pending_hidden):
                return
            if not most:
                note("Preparing the search by meaning. If you press Ctrl-C, the service finishes that by itself.")
            most = max(most, waiting)
            progress("Embedding", most - waiting, most)
            time.sleep(_POLL_SECONDS)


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
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Looking", total=None)
        logged = time.monotonic()

        def advance(stage: str, done: int, total: int) -> None:
            nonlocal logged
            if stage != bar.tasks[0].description:  # or the estimate would go by the pace of the stage before
                bar.reset(task, description=stage)
            bar.update(task, completed=done, total=total)
            if bar.disable and time.monotonic() > logged + _LOGGED_EVERY_SECONDS:
                logged = time.monotonic()
                left = bar.tasks[0].time_remaining
                note(f"{stage}: {done:,} of {total:,}" + (f", about {timedelta(seconds=left)} left" if left else ""))

        yield advance


def _show(report: Report) -> None:
    _list("Skipped", "dim", report.skipped, most=10)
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
    if report.forgotten:
        note(f"Left out, as forgotten: {_counted(report.forgotten, 'record')}. --restore stores them again.")
    if report.dry_run:
        console().print("This was a dry run: nothing was changed.")


def _list(label: str, style: str, remarks: list[Remark], most: int) -> None:
    for remark in remarks[:most]:
        console(stderr=True).print(styled(f"{label}: ", style) + styled(remark), soft_wrap=True)
    if len(remarks) > most:
        note(f"And {len(remarks) - most:,} more; --json lists them all.")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
