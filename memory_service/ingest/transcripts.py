"""Storing a transcript's records, a part at a time, less those that hooks or an earlier run have stored.

A transcript is stored as its hooks would have stored it, with the original times. The `source` is `transcript:` and
the event's name. Its project is the one that holds some of the session already, or else that of the folder in which
the session began or, if that is gone, of the remote that the agent noted.

A transcript that grew, a resumed session and a fork add only what is new, and what hooks stored is left out. A tool
call is known by its id. A message, or a call without an id, is known by its session, its text and a time within ten
minutes. A run that the transcript leaves running gets a provisional result, which a later ingest replaces.

- Claude Code: its notes in `*/memory/` are read only with `--project`, and `tool-results/` is skipped.
- Codex: in code mode, a script that runs one plain command counts as that command.
- Cursor: its transcripts have no output, so runs are `unknown`. Times are those of the prompts, or of the file.
- Copilot CLI: only each session's `events.jsonl` is read.
- OpenCode 1.x: it may be running while its database is read. What `opencode export` prints works too. Neither names a
  branch.
"""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from hashlib import sha256
from itertools import compress, islice
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from memory_service.agents import messages, registry, text, tools
from memory_service.agents.agent import Agent
from memory_service.agents.events import Occasion, TaskEnded, ToolCall
from memory_service.agents.records import Fields, records_at_end, records_of
from memory_service.agents.transcripts import Entry, Lines
from memory_service.capture import names
from memory_service.capture.redact import redact
from memory_service.client import ServiceError
from memory_service.ingest.dates import read_date
from memory_service.ingest.job import Item, Job, Unreadable, was_forgotten
from memory_service.ingest.known import unless_known
from memory_service.ingest.rows import Row
from memory_service.local.checkout import checkout_of, checkout_of_remote
from memory_service.local.git import root_as_spelled
from memory_service.protocol.hooks import NOTHING_NEW, Observation
from memory_service.protocol.memories import Memory
from memory_service.protocol.reading import read

_HOOKS_LAG = timedelta(minutes=10)
_ONCE_A_SESSION = ("dispatch", "plan")
_OF_CALLS = ("result", "event")
_COMPARED_CHARS = 1_000
_SUBJECT_CHARS = 120


class Found(NamedTuple):
    """A record of a transcript. `subject` is the command, file or tool of its call."""

    item: Item
    draft: Memory
    subject: str
    time_is_rough: bool
    first_key: str = ""  # the idempotency key that release 0.1.0 gave the first record of its entry

    @property
    def keys(self) -> set[str]:
        """Those that release 0.1.0 may have stored it under. A report had one of its own."""
        own = self.item.capture.idempotency_key if self.draft.thought_type == "dispatch" else None
        return {self.first_key, own or self.first_key}

    @classmethod
    def of(cls, item: Item, draft: Memory, entry: Entry) -> "Found":
        calls = [event.call if isinstance(event, TaskEnded) else event for event in entry.events]
        call = next((one for one in calls if isinstance(one, ToolCall)), None)
        subject = text.one_line(tools.subject_of(call) or call.name, 500)[:_SUBJECT_CHARS] if call else ""
        identity = json.dumps([f"{draft.agent_id}:{entry.identity}", 0])
        return cls(item, draft, subject, entry.time_is_rough, f"event:{sha256(identity.encode()).hexdigest()[:32]}")


class _Stored(NamedTuple):
    memory: Memory
    first_line: str
    words: str


class Recogniser:
    """Tells which of one transcript's records are stored already, given a part at a time.

    The service refuses an idempotency key that it has seen, but a hook's keys are not always the transcript's. So a
    tool call is known by its id, and a message by its text and its time. A stored record accounts for one occurrence.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._accounted: set[UUID] = set()
        self._keys: set[str | None] = set()
        self.sessions_held: set[str | None] = set()

    def new_among(self, part: Sequence[Found]) -> list[Found]:
        part = [one for one in part if self._is_first(one)]
        stored: defaultdict[Hashable, list[_Stored]] = defaultdict(list)
        for memory in self._stored_around(part):
            self.sessions_held.add(memory.session_id)
            for mark in ((memory.session_id, memory.thought_type), _id_mark(memory)):
                stored[mark].append(_Stored(memory, memory.content.partition("\n")[0], _words(memory)))
        known = {at for at, one in enumerate(part) if _is_known_by_id(one.draft, stored)}
        self._accounted |= {old.memory.id for at in known for old in stored.get(_id_mark(part[at].draft), ())}
        pairs = [(*pair, at) for at, one in enumerate(part) if at not in known for pair in _alike(one, stored)]
        for _, memory_id, at in sorted(pairs):  # the nearest first, as hooks may have begun half way
            if at not in known and memory_id not in self._accounted:
                known.add(at)
                self._accounted.add(memory_id)
        return [one for at, one in enumerate(part) if at not in known]

    def _is_first(self, found: Found) -> bool:
        """A report or a plan is one, by however many routes it came."""
        key = found.item.capture.idempotency_key
        if found.draft.thought_type not in _ONCE_A_SESSION:
            return True
        is_first = key not in self._keys
        self._keys.add(key)
        return is_first

    def _stored_around(self, part: Sequence[Found]) -> Iterator[Memory]:
        job = self._job
        within = job.project if job.project_chosen else None  # the folder may have had another name when hooks ran
        for session in {one.draft.session_id for one in part} - {None}:
            times = [one.draft.occurred_at for one in part if one.draft.session_id == session]
            period = {"since": min(times) - _HOOKS_LAG, "until": max(times) + _HOOKS_LAG}
            is_rough = any(one.time_is_rough for one in part)
            for memory in job.stored(within, session_id=session, **({} if is_rough else period)):
                is_cut_in_a_wrapper = memory.content_truncated is True and memory.content.startswith("<")
                yield job.client.get(id=memory.id) if job.client and is_cut_in_a_wrapper else memory


def _id_mark(memory: Memory) -> Hashable:
    own = memory.metadata.get("commit") or memory.metadata.get("pull_request")
    return memory.session_id, memory.thought_type, str(memory.metadata.get("call_id", memory.id)), str(own)


def _is_known_by_id(draft: Memory, stored: dict[Hashable, list[_Stored]]) -> bool:
    """A background run that was stored before all was known of it is sent again, to be replaced, once more is."""
    return any(
        not old.memory.metadata.get("provisional")
        or (
            draft.metadata.get("provisional")
            and draft.metadata.get("outcome") in ("unknown", old.memory.metadata.get("outcome"))
        )
        for old in stored.get(_id_mark(draft), ())
    )


def _alike(found: Found, stored: dict[Hashable, list[_Stored]]) -> Iterator[tuple[tuple[bool, timedelta], UUID]]:
    """The stored records that may be this one, each with how far it is from it.

    Where a call has no id on one side, the record must name its command or file: its wording and its verdict may
    differ, as a transcript can know an exit code that the hook was not told.
    """
    draft = found.draft
    first_line, words = draft.content.partition("\n")[0], _words(draft)
    is_call = bool(found.subject) and draft.thought_type in _OF_CALLS
    for old in stored.get((draft.session_id, draft.thought_type), ()):
        if "call_id" in draft.metadata and "call_id" in old.memory.metadata:
            continue
        is_same = old.words == words or (draft.thought_type == "event" and old.first_line == first_line)
        if is_same or (is_call and found.subject in old.first_line):
            distance = abs(old.memory.occurred_at - draft.occurred_at)
            if distance <= _leeway(found, old.memory):
                yield (not old.first_line.endswith(found.subject) and not is_same, distance), old.memory.id


def _leeway(found: Found, memory: Memory) -> timedelta:
    """Further off, it is another occurrence, perhaps a sub-agent's, which has a file of its own."""
    if found.time_is_rough or memory.thought_type in _ONCE_A_SESSION:
        return timedelta.max
    is_timed_alike = (memory.source or "").startswith("transcript:") and not found.subject
    return timedelta(0) if is_timed_alike else _HOOKS_LAG


def _words(memory: Memory) -> str:
    """An earlier release may have left wrappers in a prompt, or a secret that is recognised by now."""
    content = redact(memory.content[: 4 * _COMPARED_CHARS])[0] + memory.content[4 * _COMPARED_CHARS :]
    said = messages.typed(content) if memory.thought_type == "prompt" else messages.said(content)
    return messages.fingerprint(said[: 2 * _COMPARED_CHARS])[:_COMPARED_CHARS] or said


_RECORDS_AT_A_TIME = 500


def writer_of(rows: Sequence[Row]) -> Agent | None:
    """The agent whose transcript opens with these rows."""
    objects = [row.value for row in rows if isinstance(row.value, dict)]
    return next(
        (one for one in registry.AGENTS.values() if any(map(registry.reader_of(one).recognises, objects))), None
    )


def ingest_transcript(job: Job, file: Path, agent: Agent, rows: Iterable[Row]) -> None:
    entries = registry.reader_of(agent).entries_of(_lines(job, file, rows), file)
    unless_known(job, file, partial(ingest_entries, job, file, agent, entries))


def ingest_database(job: Job, file: Path) -> bool:
    """Whether it is the SQLite file in which an agent keeps its sessions. If so, it has been ingested."""
    agent = next((one for one in registry.AGENTS.values() if one.database and file.match(one.database)), None)
    if agent is None:
        return False
    try:
        ingest_entries(job, file, agent, registry.database_reader_of(agent).entries_in_database(file))
    except sqlite3.Error as error:
        raise Unreadable(f"It cannot be read as a database of {agent.name}: {error}.") from None
    return True


def ingest_entries(job: Job, file: Path, agent: Agent, entries: Iterable[Entry]) -> set[str]:
    """Returns the projects that they belong to."""
    found, recogniser, projects = _records(job, file, agent, entries), Recogniser(job), set()
    while part := sorted(islice(found, _RECORDS_AT_A_TIME), key=lambda one: one.draft.occurred_at):
        projects |= {one.draft.project for one in part}
        unknown = recogniser.new_among(part)
        new = [one.item for one in _not_deleted(job, unknown, recogniser.sessions_held)]
        job.report.unchanged += len(part) - len(unknown)
        job.report.forgotten += len(unknown) - len(new)
        if job.writer is None:
            job.report.added += len(new)
            continue
        for item, result in zip(new, job.send(job.writer, None, new), strict=True):
            if result.error and result.error.code not in NOTHING_NEW:
                job.report.error(file, item.line, result.error.detail)
            elif not was_forgotten(result):
                job.report.added += result.status == "stored"
                job.report.unchanged += result.status != "stored"
    return projects


def _not_deleted(job: Job, found: Sequence[Found], sessions_held: set[str | None]) -> list[Found]:
    """Release 0.1.0 left only the key of what it deleted, and made fewer records of an entry.

    A session of which nothing is left was forgotten whole, up to its last deleted entry.
    """
    deleted: set[Hashable] = set()
    for project in {one.draft.project for one in found}:
        keys = (key for one in found if one.draft.project == project for key in one.keys)
        deleted |= {(project, key) for key in job.used_keys(project, keys).deleted}
    is_gone = [any((one.draft.project, key) in deleted for key in one.keys) for one in found]
    until = {one.draft.session_id: one.draft.occurred_at for one in compress(found, is_gone)}

    def went_with_its_session(draft: Memory) -> bool:
        return draft.session_id in until.keys() - sessions_held and draft.occurred_at <= until[draft.session_id]

    return [one for one, gone in zip(found, is_gone, strict=True) if not (gone or went_with_its_session(one.draft))]


def _lines(job: Job, file: Path, rows: Iterable[Row]) -> Lines:
    for row in rows:
        if isinstance(row.value, dict):
            yield row.line, row.value
        else:
            job.report.error(file, row.line, row.fault or "This is not a JSON object.")


def _records(job: Job, file: Path, agent: Agent, entries: Iterable[Entry]) -> Iterator[Found]:
    project_of, root_of = cache(partial(project_of_session, job)), cache(_root_of)
    holder_of = cache(partial(_project_holding, job, agent))
    is_told = False
    first_folders: dict[str, str] = {}
    starts: dict[str, Fields] = {}
    for entry in entries:
        if job.only_sessions is not None and entry.session not in job.only_sessions:
            continue
        first = first_folders[entry.session] = first_folders.get(entry.session) or entry.folder
        try:
            time = _time_of(entry)
            if job.pauses.cover([first, entry.folder], entry.session, time.timestamp(), entry.remote):
                if not is_told:
                    job.report.skip(file, "Recording is or was paused for some or all of it.")
                is_told = True
                continue
            session = text.one_line(entry.session, 200)
            project = job.project if job.project_chosen else holder_of(session) or project_of(first, entry.remote)
            occasion = Occasion(
                agent=agent.name,
                name=entry.name,
                session=session,
                identity=f"{agent.name}:{entry.identity}",
                time=time.isoformat(),
                folder=entry.folder,
                root=root_of(entry.folder, first),
                project=project,
                branch=names.branch(entry.branch),
                route="transcript",
                keep_output=job.keep_output,
            )
            for fields in _joined(records_of(occasion, entry.events), starts):
                item = Item(read(Observation, fields | {"tags": list(job.tags)}), file, entry.line)
                if draft := job.drafted(item):
                    job.report.saw(draft.memory.project)
                    yield Found.of(item, draft.memory, entry)
        except ServiceError as refusal:
            job.report.error(file, entry.line, refusal.detail)


def _joined(records: list[Fields], starts: dict[str, Fields]) -> Iterator[Fields]:
    """With what a background command did in place of its end. The service does the same for a start that it holds."""
    for fields in records:
        if fields["thought_type"] == "event" and "command" in fields.get("metadata", ()):
            starts[fields["idempotency_key"]] = fields
        start = starts.get(fields["ends"]["start"]) if "ends" in fields else None
        yield from (start and records_at_end(start, fields)) or [fields]


def _time_of(entry: Entry) -> datetime:
    try:
        return read_date(entry.time)
    except ValueError as error:
        raise ServiceError(422, "invalid", f"`timestamp` {error}.") from None


def _project_holding(job: Job, agent: Agent, session: str) -> str | None:
    """A session stays in one project, though its folder may stand for another by now."""
    held = job.stored(None, session_id=session, agent_id=agent.name) if names.trimmed(session) else ()
    return next((one.project for one in held if (one.source or "").startswith(("hook:", "transcript:"))), None)


def project_of_session(job: Job, folder: str, remote: str) -> str:
    """By the folder that it began in, as its hooks did. Some agents also note the remote, which outlasts the folder."""
    checkout = checkout_of(folder if Path(folder).is_absolute() else os.sep)
    if remote and not os.path.isdir(folder) and not (checkout and checkout.is_chosen):  # noqa: PTH112
        checkout = checkout_of_remote(remote)
    return job.resolved(checkout).project


def _root_of(folder: str, first: str) -> str:
    """Where the checkout is gone, the folder in which the session began stands for it."""
    root = root_as_spelled(folder) if os.path.isdir(folder) else None  # noqa: PTH112
    return root or (first if folder.startswith((f"{first}/", f"{first}\\")) else folder)
