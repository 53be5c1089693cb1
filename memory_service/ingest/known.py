"""Passing over a transcript that the service already holds whole."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from memory_service import __version__
from memory_service.ingest.job import Job, Report


def unless_known(job: Job, file: Path, store: Callable[[], set[str]]) -> None:
    """`store` returns the projects that it wrote to. A file that left anything out is read again the next time."""
    if job.client is None or not file.is_file():  # a pipe can be read only once
        store()
        return
    digest, report = _digest(job, file), job.report
    known = job.client.find_ingested(digest, job.project if job.project_chosen else None)
    if known.project and not job.restore:
        report.saw(known.project)
        report.unchanged += known.records
        return
    records, left_out = _tally(report)
    projects = store()
    records_after, left_out_after = _tally(report)
    if job.writer and job.only_sessions is None and len(projects) == 1 and left_out_after == left_out:
        job.writer.mark_ingested(digest, records_after - records, *projects)


def _tally(report: Report) -> tuple[int, int]:
    return report.added + report.unchanged, report.forgotten + len(report.skipped) + len(report.errors)


def _digest(job: Job, file: Path) -> str:
    """Another release may find more in the same file, and some agents' files are known by their place."""
    reading = __version__, file.absolute().parts[-4:], job.encoding, job.keep_output
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha256(ascii(reading).encode())).hexdigest()
