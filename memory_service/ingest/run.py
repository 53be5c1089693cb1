"""Reading each file, and handing it to the reader of its format."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

from memory_service.ingest.captures import ingest_captures, is_capture
from memory_service.ingest.decoding import read_text, whole
from memory_service.ingest.files import JSON, MARKDOWN, files_under, suffix_of
from memory_service.ingest.job import Job
from memory_service.ingest.markdown.documents import Document, document_of
from memory_service.ingest.markdown.sync import sync
from memory_service.ingest.report import Unreadable
from memory_service.ingest.rows import rows_of
from memory_service.ingest.transcripts.sessions import format_of, ingest_transcript
from memory_service.protocol import archive

_ROWS_TO_TELL_BY = 50
_CLAUDE_CODES_NOTES = "projects/*-*/memory/*.md"  # beside its transcripts, but without a word of their project


def ingest(job: Job, paths: Sequence[Path]) -> None:
    """What happened is in the job's report."""
    named = {os.path.realpath(path) for path in paths}
    files = {os.path.realpath(file): file for file in _files(job, paths)}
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
        yield from files_under(path, job.excluded, job.report) if os.path.isdir(path) else [path]  # noqa: PTH112


def _read(job: Job, file: Path, *, named: bool) -> list[Document]:
    """Documents are returned, because links can be made only once all of them are known."""
    if not (named or job.project_chosen) and file.absolute().match(_CLAUDE_CODES_NOTES):
        job.report.skip(file, "These are Claude Code's notes on one project; ingest their folder with --project.")
        return []
    text, guessed_at = read_text(file, job.encoding)
    documents = []
    if suffix_of(file) in (*MARKDOWN, ".txt"):
        documents.append(document_of(file, whole(text), partial(job.report.warn, file)))
    elif suffix_of(file) not in JSON and not text.lstrip().startswith(("{", "[")):
        raise Unreadable("It is neither Markdown (.md) nor JSON (.json, .jsonl); convert or rename it.")
    elif not _read_json(job, file, text, named=named):
        job.report.skip(file, "It holds neither captures nor a transcript; name it to see why.")
        return []
    job.report.files += 1
    if named and not text.strip():
        job.report.warn(file, None, "It is empty.")
    if guessed_at:
        job.report.warn(file, guessed_at, "This is not UTF-8, and was read as Windows-1252; --encoding names another.")
    return documents


def _read_json(job: Job, file: Path, text: str, *, named: bool) -> bool:
    """Folders are full of JSON that is meant for other programs."""
    rows = rows_of(text)
    first = list(islice(rows, _ROWS_TO_TELL_BY))
    if named and first and isinstance(header := first[0].value, dict) and header.get("format") == archive.FORMAT:
        raise Unreadable("It is an export; `memory-service import` reads those.")
    if written := format_of(first):
        ingest_transcript(job, file, chain(first, rows), written)
    elif named or any(is_capture(row.value) for row in first):
        ingest_captures(job, file, chain(first, rows))
    else:
        return False
    return True
