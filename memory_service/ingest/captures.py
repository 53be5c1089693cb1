"""Files of captures, as `POST /v1/capture` takes them.

A file of captures holds JSON Lines, a JSON list, `{"items": […]}` or one object, with the fields of `POST
/v1/capture`. A row is known by its `idempotency_key`, or else by all that it says, so a file can be renamed,
reordered or added to. Equal rows in one file are separate occurrences, and equal rows in two files are one. A
changed row is a new record. `--dry-run` compares only text, session and time.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner
from memory_service.client import Client
from memory_service.ingest.dates import read_date
from memory_service.ingest.job import Item, Job, was_forgotten
from memory_service.ingest.rows import Row
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture, Memory
from memory_service.protocol.reading import read

_OUR_KEY = "ingest:"


class _Checked(NamedTuple):
    item: Item
    draft: Memory


def is_capture(value: object) -> bool:
    try:
        return bool(_capture(value))
    except ServiceError:
        return False


def ingest_captures(job: Job, file: Path, rows: Iterable[Row]) -> None:
    checked = list(_checked(job, file, rows))
    for project in dict.fromkeys(one.draft.project for one in checked):
        job.report.saw(project)
    if job.writer:
        _store(job, job.writer, [one.item for one in checked])
    else:
        _foresee(job, checked)


def _capture(value: object) -> Capture:
    if isinstance(value, dict) and (written := value.get("occurred_at")) is not None:
        try:
            value = value | {"occurred_at": None if written == "" else read_date(written)}
        except ValueError as error:
            raise invalid("occurred_at", f"({str(written)[:40]!r}) {error}") from None
    return read(Capture, value)


def _checked(job: Job, file: Path, rows: Iterable[Row]) -> Iterator[_Checked]:
    """A row's key is made of what it says, and of how many rows before it say the same.

    So a file can be renamed, reordered or added to, and a prompt that was typed twice is still two records.
    """
    seen: Counter[bytes] = Counter()
    for row in rows:
        try:
            if row.fault:
                raise ServiceError(400, "unreadable", row.fault)
            given = _capture(row.value)
            given.project = names.trimmed(given.project) or job.project
            all_tags = [*tags.read(given.tags, Cleaner()), *job.tags] if job.tags else given.tags
        except ServiceError as refusal:
            job.report.error(file, row.line, refusal.detail)
            continue
        draft = job.drafted(Item(structs.replace(given, idempotency_key=_OUR_KEY), file, row.line))
        if draft and draft.idempotency:
            said = draft.idempotency.body
            seen[said] += 1
            key = names.trimmed(given.idempotency_key) or f"{_OUR_KEY}{said.hex()}:{seen[said]}"
            capture = structs.replace(given, tags=all_tags, idempotency_key=key)
            yield _Checked(Item(capture, file, row.line), draft.memory)


def _store(job: Job, client: Client, items: Sequence[Item]) -> None:
    for item, result in zip(items, job.send(client, "Storing", items), strict=True):
        if was_forgotten(result):
            continue
        if result.error:
            # What was forgotten stays so. Under a key of ours, only `--tag` can have made the body differ.
            is_ours = (item.capture.idempotency_key or "").startswith(_OUR_KEY)
            if result.error.status != 410 and not (is_ours and result.error.code == "idempotency_conflict"):
                job.report.error(item.file, item.line, result.error.detail)
                continue
        job.report.added += result.status == "stored"
        job.report.unchanged += result.status != "stored"


def _foresee(job: Job, checked: Sequence[_Checked]) -> None:
    """Keys cannot be looked up, so a dry run goes by text, session and time."""
    stored: Counter[Hashable] = Counter()
    for project in {one.draft.project for one in checked}:
        for memory in job.stored(project):
            stored.update({_likeness(memory, timed=False), _likeness(memory, timed=True)})
    for item, draft in checked:
        likeness = _likeness(draft, timed=item.capture.occurred_at is not None)
        known = stored[likeness] > 0
        stored[likeness] = 1 if draft.kind is Kind.DURABLE_MEMORY else stored[likeness] - 1
        job.report.unchanged += known
        job.report.added += not known


def _likeness(memory: Memory, *, timed: bool) -> Hashable:
    text = (memory.project, memory.checksum, memory.track, memory.branch)
    return text if memory.kind is Kind.DURABLE_MEMORY else (text, memory.session_id, timed and memory.occurred_at)
