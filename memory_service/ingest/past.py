"""An agent's past sessions on this machine, and the project that each would go to."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from sqlite3 import Error as DatabaseError

from memory_service.agents import registry
from memory_service.agents.setup import Setup
from memory_service.agents.transcripts import Entry
from memory_service.ingest.job import Job, Unreadable
from memory_service.ingest.rows import rows_in
from memory_service.ingest.transcripts import project_of_session

_ROWS_TO_TELL_BY = 200


def by_project(job: Job, setup: Setup) -> dict[str, dict[str, list[Path]]]:
    """For each project, the files of each of its sessions. Those for which recording is off are left out."""
    found: defaultdict[str, defaultdict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    project_of = cache(partial(project_of_session, job))
    for file in sorted(setup.transcripts()):
        with suppress(Unreadable, DatabaseError):  # `ingest` says what is wrong with it
            for first in _first_entries(setup, file):
                if not job.pauses.cover([first.folder], first.session, remote=first.remote):
                    found[project_of(first.folder, first.remote)][first.session].append(file)
    return {project: dict(found[project]) for project in sorted(found)}


def _first_entries(setup: Setup, file: Path) -> Iterator[Entry]:
    """One for each session, with its folder if the transcript tells it."""
    if setup.agent.database:
        entries = list(registry.database_reader_of(setup.agent).entries_in_database(file))
    else:
        with closing(rows_in(file)) as rows:
            lines = [(row.line, row.value) for row in islice(rows, _ROWS_TO_TELL_BY) if isinstance(row.value, dict)]
        entries = list(registry.reader_of(setup.agent).entries_of(lines, file))
    first: dict[str, Entry] = {}
    for entry in entries:
        if entry.session not in first or not first[entry.session].folder:
            first[entry.session] = entry
    yield from first.values()
