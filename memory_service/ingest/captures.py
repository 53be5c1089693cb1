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
from uuid import UUID

from msgspec import structs

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner
from memory_service.capture.redact import redact, redact_json
from memory_service.client import Client
from memory_service.ingest.dates import read_date
from memory_service.ingest.job import Item, Job, unless_forbidden, was_forgotten
from memory_service.ingest.rows import Row
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture, Memory, checksum_of
from memory_service.protocol.reading import read

_OUR_KEY = "ingest:"
_ALWAYS_SAID = ("session_id", "source", "thought_type", "track", "branch", "expires_at", "fact_key")
_ELSE_INFERRED = ("kind", "tier", "principal", "user_id")


class _Checked(NamedTuple):
    item: Item
    draft: Memory

    @property
    def key(self) -> str:
        return self.item.capture.idempotency_key or ""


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
        _store(job, job.writer, _new_among(job, checked))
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


def _new_among(job: Job, checked: Sequence[_Checked]) -> list[Item]:
    """A key of ours changes with the project's name and with what is redacted, so a row is also known by its record."""
    stored, deleted = set(), set()
    for project in {one.draft.project for one in checked}:
        used = job.used_keys(project, (one.key for one in checked if one.draft.project == project))
        stored |= {(project, key) for key in used.stored}
        deleted |= {(project, key) for key in used.deleted if key.startswith(_OUR_KEY)}
    is_stored = [(one.draft.project, one.key) in stored for one in checked]
    accounted: set[UUID] = set()
    new = []
    for at in sorted(range(len(checked)), key=lambda at: not is_stored[at]):  # a record accounts for one row
        row = checked[at]
        if (row.draft.project, row.key) in deleted:
            job.report.forgotten += 1
        elif (is_stored[at] or row.key.startswith(_OUR_KEY)) and (record := _record_of(job, row, accounted)):
            accounted.add(record.id)
            job.report.unchanged += 1
        else:
            new.append(at)
    return [checked[at].item for at in sorted(new)]


def _record_of(job: Job, row: _Checked, accounted: set[UUID]) -> Memory | None:
    draft, user = row.draft, names.trimmed(row.item.capture.user_id)
    if (whose := (draft.project, draft.agent_id, user)) not in job.earlier_rows:
        by_text = job.earlier_rows[whose] = {}
        with unless_forbidden():
            for memory in job.stored(draft.project, agent_id=draft.agent_id, user_id=user):
                by_text.setdefault(_checksum(memory), []).append(structs.replace(memory, content=""))
    alike = job.earlier_rows[whose].get(draft.checksum, ())
    return next((one for one in alike if one.id not in accounted and _says_the_same(row, one)), None)


def _says_the_same(row: _Checked, memory: Memory) -> bool:
    """What a row leaves open is not compared, since another release may infer it otherwise."""
    given, draft = row.item.capture, row.draft
    compared = [*_ALWAYS_SAID, *(name for name in _ELSE_INFERRED if getattr(given, name))]
    is_timed = draft.occurred_at != draft.created_at
    return (
        all(getattr(memory, name) == getattr(draft, name) for name in compared)
        and memory.occurred_at == (draft.occurred_at if is_timed else memory.created_at)
        and redact_json(memory.metadata)[0] == draft.metadata
        and {*draft.tags} <= {*memory.tags}
        and given.shared in (None, memory.user_id is None)
        and not given.supersedes
    )


def _checksum(memory: Memory) -> str:
    """Of its text as it would be stored today."""
    return memory.checksum if memory.content_truncated is True else checksum_of(redact(memory.content)[0])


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
    text = (memory.project, _checksum(memory), memory.track, memory.branch)
    return text if memory.kind is Kind.DURABLE_MEMORY else (text, memory.session_id, timed and memory.occurred_at)
