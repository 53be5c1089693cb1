"""Reading each file, and handing it to the reader of its format."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path

from memory_service.ingest.captures import ingest_captures, is_capture
from memory_service.ingest.files import JSON, MARKDOWN, files_under, opened, read_text, refuse_if_inflated, suffix_of
from memory_service.ingest.job import Job, Unreadable
from memory_service.ingest.markdown.documents import Document, document_of
from memory_service.ingest.markdown.sync import sync
from memory_service.ingest.products.files import ingest_export, ingest_products_database, product_of
from memory_service.ingest.rows import Row, rows_in, rows_of
from memory_service.ingest.transcripts import ingest_database, ingest_transcript, writer_of
from memory_service.protocol import archive

_ROWS_TO_TELL_BY = 50
_HOUR = 3_600
_OPENS_JSON_LINES = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{ ?"')
_TOOLS_OUTPUT = "tool-results"
_COPILOTS_TRANSCRIPT = "events.jsonl"
_CLAUDE_CODES_NOTES = "projects/*-*/memory/*.md"  # beside its transcripts, but without a word of their project


def ingest(job: Job, paths: Sequence[Path]) -> None:
    """What happened is in the job's report."""
    named = {os.path.realpath(path) for path in paths}
    files = {os.path.realpath(file): file for file in _in_order(list(_files(job, paths)))}
    job.report.skipped = [one for one in job.report.skipped if os.path.realpath(one.file) not in named]
    documents: list[Document] = []
    for real, file in job.tracked("Reading", list(files.items())):
        try:
            documents += _read(job, file, named=real in named)
        except Unreadable as fault:
            job.report.error(file, fault.line, str(fault))
    folders = [path for path in paths if path.is_dir()]
    if documents or folders:
        sync(job, documents, folders)


def _files(job: Job, paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        yield from files_under(path, job) if os.path.isdir(path) else [path]  # noqa: PTH112


def _in_order(files: Sequence[Path]) -> list[Path]:
    """The newest sessions first, by the hour.

    A session's sub-agents go before it, so that the files which they changed are known when its answers are stored.
    """
    changed = {file: _changed_at(file) for file in files if suffix_of(file) in JSON}
    latest = max(changed.values(), default=0)
    return sorted(files, key=lambda file: ((latest - changed.get(file, latest)) // _HOUR, not _is_a_sub_agents(file)))


def _is_a_sub_agents(file: Path) -> bool:
    return file.parent.name == "subagents"


def _changed_at(file: Path) -> float:
    try:
        return (Path(f"{file.parent.parent}.jsonl") if _is_a_sub_agents(file) else file).stat().st_mtime
    except (OSError, ValueError):  # reading it will say why
        return time.time()


def _read(job: Job, file: Path, *, named: bool) -> list[Document]:
    """Documents are returned, because links can be made only once all of them are known."""
    if not (named or job.project_chosen) and file.absolute().match(_CLAUDE_CODES_NOTES):
        job.report.skip(file, "These are Claude Code's notes on one project; ingest their folder with --project.")
        return []
    if job.pauses.cover([str(file.absolute().parent)]):
        job.report.skip(file, "Recording is paused here; `memory-service resume` undoes that.")
        return []
    if not named and file.parent.name == _TOOLS_OUTPUT:
        job.report.skip(file, "It is a tool's output, which Claude Code keeps beside a transcript.")
        return []
    if not named and file.name != _COPILOTS_TRANSCRIPT and _is_in_copilots_session(file):
        return []
    refuse_if_inflated(file)
    if (
        ingest_database(job, file)
        or ingest_products_database(job, file)
        or (suffix_of(file) in JSON and _streamed(job, file))
    ):
        job.report.files += 1
        return []
    text, is_guess = read_text(file, job.encoding)
    documents = []
    if suffix_of(file) in (*MARKDOWN, ".txt"):
        documents.append(document_of(file, text, partial(job.report.warn, file)))
    elif suffix_of(file) not in JSON and not text.lstrip().startswith(("{", "[")):
        raise Unreadable("It is neither Markdown (.md) nor JSON (.json, .jsonl); convert or rename it.")
    elif not _read_json(job, file, text, named=named):
        job.report.skip(file, "It holds neither captures nor a transcript; name it to see why.")
        return []
    job.report.files += 1
    if named and not text.strip():
        job.report.warn(file, None, "It is empty.")
    if is_guess:
        job.report.warn(file, None, "This is not UTF-8, and was read as Windows-1252; --encoding names another.")
    return documents


def _is_in_copilots_session(file: Path) -> bool:
    """Beside a transcript, Copilot CLI keeps checkpoints, scratch files and copies of the files that it changed."""
    return any(folder.match("session-state/*-*-*-*-*") for folder in file.absolute().parents)


def _streamed(job: Job, file: Path) -> bool:
    """Whether it is a transcript as agents write them, which may be of any size. If so, it has been ingested."""
    with opened(file) as start:
        if not _OPENS_JSON_LINES.match(start.read(64)):
            return False
    with closing(rows_in(file, job.encoding)) as rows:
        first: list[Row] = []
        for row in islice(rows, _ROWS_TO_TELL_BY):
            first.append(row)
            if agent := writer_of([row]):
                ingest_transcript(job, file, agent, chain(first, rows))
                return True
    return False


def _read_json(job: Job, file: Path, text: str, *, named: bool) -> bool:
    """Folders are full of JSON that is meant for other programs."""
    rows = rows_of(text)
    first = list(islice(rows, _ROWS_TO_TELL_BY))
    if named and first and isinstance(header := first[0].value, dict) and header.get("format") == archive.FORMAT:
        raise Unreadable("It is an export; `memory-service import` reads those.")
    if agent := writer_of(first):
        ingest_transcript(job, file, agent, chain(first, rows))
    elif product := product_of(first):
        ingest_export(job, file, product, chain(first, rows))
    elif named or any(is_capture(row.value) for row in first):
        ingest_captures(job, file, chain(first, rows))
    else:
        return False
    return True
