"""Storing a transcript's events, less those that hooks or an earlier run have stored."""

import os
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memory_service.capture import names
from memory_service.client import Client, ServiceError
from memory_service.hooks.agents import event_of, folder_of
from memory_service.hooks.translate import translate
from memory_service.ingest.dates import read_date
from memory_service.ingest.job import Item, Job
from memory_service.ingest.rows import Row
from memory_service.ingest.transcripts import claude_code, codex
from memory_service.ingest.transcripts.events import Event, Lines
from memory_service.local.checkout import current_project, project_of_remote
from memory_service.protocol.errors import Problem
from memory_service.protocol.hooks import OBSERVE, Observation
from memory_service.protocol.memories import Memory
from memory_service.protocol.reading import read

# Met in another file or by another route first, or forgotten since.
_NOTHING_NEW = ("idempotency_conflict", "idempotency_key_gone")
_SOURCE = "transcript:"
_HOOKS_LAG = timedelta(minutes=10)


class Format(NamedTuple):
    agent: str
    events_of: Callable[[Lines], Iterator[Event]]


class _Seen(NamedTuple):
    item: Item
    draft: Memory
    in_series: bool


def format_of(rows: Sequence[Row]) -> Format | None:
    for reader in (codex, claude_code):
        if any(isinstance(row.value, dict) and reader.recognises(row.value) for row in rows):
            return Format(reader.AGENT, reader.events_of)
    return None


def ingest_transcript(job: Job, file: Path, rows: Iterable[Row], written: Format) -> None:
    project_of = cache(_project_of)
    seen: list[_Seen] = []
    for event in written.events_of(_lines(job, file, rows)):
        project = job.project if job.project_chosen else project_of(folder_of(event.payload), event.remote)
        try:
            seen += _observed(job, file, written.agent, event, project)
        except ServiceError as refusal:
            job.report.error(file, event.line, refusal.detail)
    sessions = {one.draft.session_id for one in seen} - {None}
    within = job.project if job.project_chosen else None  # the folder may have had another name when hooks ran
    new = _without(seen, [memory for session in sessions for memory in job.stored(within, session_id=session)])
    job.report.unchanged += len(seen) - len(new)
    for one in seen:
        job.report.saw(one.draft.project)
    if job.writer is None:
        job.report.added += len(new)
        return
    for item, result in _stored(job, job.writer, new):
        if isinstance(result, Problem) and result.code not in _NOTHING_NEW:
            job.report.error(file, item.line, result.detail)
        else:
            job.report.added += result == "stored"
            job.report.unchanged += result != "stored"


def _lines(job: Job, file: Path, rows: Iterable[Row]) -> Lines:
    for row in rows:
        if isinstance(row.value, dict):
            yield row.line, row.value
        else:
            job.report.error(file, row.line, row.fault or "This is not a JSON object.")


def _project_of(folder: str | None, remote: str) -> str:
    """As the session's hooks would have found it. Codex also notes the remote, which outlasts the folder."""
    if remote and not os.path.isdir(folder or "") and not os.environ.get("MEMORY_PROJECT"):  # noqa: PTH112
        return project_of_remote(remote) or names.DEFAULT_PROJECT
    return current_project(folder if folder and Path(folder).is_absolute() else os.sep) or names.DEFAULT_PROJECT


def _observed(job: Job, file: Path, agent: str, event: Event, project: str) -> Iterator[_Seen]:
    try:
        moment = read_date(event.time).isoformat()
    except ValueError as error:
        raise ServiceError(422, "invalid", f"`timestamp` {error}.") from None
    options = {"project": project, "branch": names.branch(event.branch), "event_id": f"{agent}:{event.identity}"}
    for fields in translate(agent, event.payload, occurred_at=moment, **options):
        ours = {"source": f"{_SOURCE}{event_of(event.payload)}", "tags": list(job.tags)}
        observation = read(Observation, fields | ours)
        if draft := job.drafted(item := Item(observation, file, event.line)):
            yield _Seen(item, draft.memory, bool(observation.series))


def _without(seen: Sequence[_Seen], stored: Iterable[Memory]) -> list[_Seen]:
    """Each stored record accounts for one event like it: the nearest in time, as hooks may have begun half way."""
    alike: defaultdict[Hashable, list[_Seen]] = defaultdict(list)
    for one in sorted(seen, key=lambda one: one.draft.occurred_at):
        group = alike[_likeness(one.draft)]
        if not group or one.draft.thought_type != "dispatch":  # a report is one, by however many routes
            group.append(one)
    for memory in stored:
        group = alike[_likeness(memory)]
        after = bisect(group, memory.occurred_at, key=lambda one: one.draft.occurred_at)
        around = range(max(after - 1, 0), min(after + 1, len(group)))
        distances = [(abs(group[at].draft.occurred_at - memory.occurred_at), at) for at in around]
        if distances and min(distances)[0] <= _leeway(memory):
            del group[min(distances)[1]]
    return sorted((one for group in alike.values() for one in group), key=lambda one: one.item.line or 0)


def _leeway(memory: Memory) -> timedelta:
    """Further off, it is another run of the command, perhaps by a sub-agent with a file of its own."""
    if memory.thought_type == "dispatch":
        return timedelta.max
    return timedelta(0) if (memory.source or "").startswith(_SOURCE) else _HOOKS_LAG


def _likeness(memory: Memory) -> Hashable:
    """A transcript may know an exit code that the hook was not told, so a tool call goes by its subject alone."""
    if memory.thought_type in ("result", "event"):
        call = memory.content.partition("\n")[0].partition(": ")[2]
        return memory.session_id, memory.thought_type, re.sub(r"^multi_agent_v\d| \(exit -?\d+\)$", "", call)
    return memory.session_id, memory.thought_type, re.sub(r"\W+", "", memory.content[:2_000])


def _stored(job: Job, client: Client, new: Sequence[_Seen]) -> Iterator[tuple[Item, str | Problem]]:
    """A batch cannot hold a record of a series."""
    plain = [one.item for one in new if not one.in_series]
    for item, result in zip(plain, job.send(client, None, plain), strict=True):
        yield item, result.error or str(result.status)
    for item in (one.item for one in new if one.in_series):
        try:
            yield item, client.call(OBSERVE, item.capture).status
        except ServiceError as refusal:
            if refusal.status not in (409, 410, 413, 422):
                raise
            yield item, refusal.problem
