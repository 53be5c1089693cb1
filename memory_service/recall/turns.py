"""The turns of a session: which prompt an answer answers, and which files were changed on the way to it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import Any
from uuid import UUID

from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory
from memory_service.recall.cues import name_in_conversation
from memory_service.recall.prompts import request_in

PROMPT_CHARS = 1_000
CHANGES = "changes"
"""The thought type of the record that stands for a turn that changed files and ended in a short answer."""
SHIPPED = ("commit", "pull_request")
WORK = (*SHIPPED, CHANGES)
"""With its reports, the thought types that a session is outlined from. The column `section` repeats them."""

FAILED_CALL = r"^[^:]*Failure|\((exit -?[1-9][0-9]*|failed)\)$"
"""In the first line of a hook event. Python and PostgreSQL read it alike."""
FIRST_LINE_CHARS = 1_000

_MOST_FILES = 50
_PATH_CHARS = 300
_FILES_NAMED = 10
_SHORT_ANSWER_CHARS = 1_000
_OLD_SERIES = re.compile(r"hand-over:[0-9a-f]{32}")


class Part(Enum):
    """What a record is in its turn."""

    PROMPT = auto()
    EDIT = auto()
    PLAN = auto()  # tied like an answer, but the turn goes on
    ANSWER = auto()
    SHORT_ANSWER = auto()  # noise, which ends a turn and is tied to nothing


TIED = frozenset({Part.PLAN, Part.ANSWER})
_PARTS = {"handoff": Part.ANSWER, CHANGES: Part.ANSWER, "plan": Part.PLAN}


@dataclass(frozen=True, slots=True)
class Tie:
    """What an answer keeps of its turn's prompts. sql/migrations/0005_turns.sql explains the fields."""

    prompt: str | None = None
    prompt_id: UUID | None = None
    prompted_at: datetime | None = None
    request: str | None = None
    request_id: UUID | None = None

    def without(self, forgotten: Collection[UUID]) -> "Tie":
        tie = replace(self, prompt=None, prompt_id=None) if self.prompt_id in forgotten else self
        return replace(tie, request=None, request_id=None) if self.request_id in forgotten else tie


UNTIED = Tie()


@dataclass(frozen=True, slots=True)
class Step:
    """A record that has a part in a turn. `typed` is the opening of a prompt."""

    id: UUID
    at: datetime
    part: Part
    files: tuple[str, ...] = ()
    typed: str = ""
    tie: Tie = UNTIED


def part_of(kind: Kind, thought_type: str | None, metadata: Mapping[str, Any]) -> Part | None:
    if kind is Kind.USER_PROMPT:
        return None if metadata.get("aside") is True else Part.PROMPT
    if part := _PARTS.get((thought_type or "").lower()):
        return part
    if kind is not Kind.HOOK_EVENT:
        return None
    if metadata.get("ends_turn") is True:
        return Part.SHORT_ANSWER
    return Part.EDIT if files_in(metadata) else None


def is_of_a_session(kind: Kind, thought_type: str | None, session: str | None) -> bool:
    """Whether it tells what happened in a session. Unlike a decision, the next session may outdate it unawares."""
    return bool(session) and (kind in (Kind.DISPATCH_SUMMARY, Kind.EXECUTION_FACT) or thought_type == "choice")


def part_in_session(memory: Memory) -> Part | None:
    return part_of(memory.kind, memory.thought_type, memory.metadata) if memory.session_id else None


def files_in(metadata: Mapping[str, Any]) -> tuple[str, ...]:
    """Metadata is the caller's, so `files` may be anything."""
    files = metadata.get("files")
    return tuple(path for path in files if isinstance(path, str) and path) if isinstance(files, list) else ()


def searchable_texts(memory: Memory, prompt: str | None) -> tuple[str, str]:
    """All that a record is found by: its content, for an answer its turn's prompt and files, and who said it."""
    files = files_in(memory.metadata) if part_in_session(memory) in TIED else ()
    return memory.content, "\n".join(filter(None, [prompt, *files, name_in_conversation(memory)]))


def twin_id(memory_id: UUID) -> UUID:
    """From the id of a short answer to that of the record of its turn's changes, and back."""
    return UUID(int=memory_id.int ^ 1)


def changes_text(files: Sequence[str], answer: str = "") -> str:
    more = f" and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
    named = " ".join(", ".join(files[:_FILES_NAMED]).split())
    return f"Changed {named}{more}.\n{answer[:_SHORT_ANSWER_CHARS]}".strip()


def hid_answers(series: str | None) -> bool:
    """Whether this is a series in which release 0.1.0 let each answer of a session supersede the one before."""
    return bool(series and _OLD_SERIES.fullmatch(series))


def retied(steps: Sequence[Step], new: Collection[UUID]) -> Iterator[tuple[Step, Step]]:
    """The answers that change because the `new` steps have arrived, each as it is and as it should be.

    `steps` are in the order of their time. Prompts and edits may have been pruned or forgotten from among them, so an
    answer keeps what it has unless a new step says otherwise.
    """
    turn = _Turn(new)
    ids = {step.id for step in steps}
    for position, step in enumerate(steps):
        if step.part is Part.PROMPT:
            turn.hear(step)
        elif step.part is Part.EDIT:
            turn.edits.append(step)
        elif not (step.part is Part.SHORT_ANSWER and twin_id(step.id) in ids):
            # A clock that counts in seconds gives a prompt and its answer one time, and either may arrive first.
            following = steps[position + 1 : position + 2]
            if not turn.prompts and following and (following[0].part, following[0].at) == (Part.PROMPT, step.at):
                turn.hear(following[0])
            after = turn.close(step)
            if after != step and (step.part in TIED or after.files != step.files):
                yield step, after


class _Turn:
    """What has happened since the last answer."""

    def __init__(self, new: Collection[UUID]) -> None:
        self._new = new
        self.prompts: list[Step] = []
        self.edits: list[Step] = []
        self._latest = UNTIED
        self._claimed: set[str] = set()  # the files of answers that have just arrived, which a later one may hold

    def hear(self, prompt: Step) -> None:
        self.prompts.append(prompt)
        if not (self._latest.prompted_at and prompt.at < self._latest.prompted_at):
            self._latest = Tie(prompt.typed, prompt.id, prompt.at)

    def close(self, answer: Step) -> Step:
        after = replace(answer, tie=self._tie(answer), files=self._files(answer))
        if answer.part is not Part.PLAN:
            self._claimed = {*self._claimed, *after.files} if answer.id in self._new else set()
            self.edits = []
        if answer.part in TIED or after.files:
            self.prompts = []
        self._latest = replace(after.tie, request=None, request_id=None)
        return after

    def _tie(self, answer: Step) -> Tie:
        had, tie = answer.tie, self._latest
        if had.prompted_at and not (tie.prompt_id in self._new and (tie.prompted_at or answer.at) >= had.prompted_at):
            tie = had
        if had.prompted_at and not any(prompt.id in self._new for prompt in self.prompts):
            return replace(tie, request=had.request, request_id=had.request_id)
        first = next((prompt for prompt in self.prompts if request_in(prompt.typed)), None)
        if first is None or first.id == tie.prompt_id:
            return replace(tie, request=None, request_id=None)
        return replace(tie, request=first.typed, request_id=first.id)

    def _files(self, answer: Step) -> tuple[str, ...]:
        is_new = answer.id in self._new
        changed = [path for edit in self.edits for path in edit.files if len(path) <= _PATH_CHARS]
        lost = set() if is_new else self._claimed.difference(changed)
        kept = [path for path in answer.files if path not in lost]
        added = changed if is_new or any(edit.id in self._new for edit in self.edits) else []
        return tuple(dict.fromkeys([*kept, *added]))[: max(_MOST_FILES, len(kept))]
