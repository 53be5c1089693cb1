"""The text of a briefing: notes, sessions and runs, each as wide as the caps allow.

A failure is left out once the same command, or a wider one, has passed in that folder and branch. So is one that is
a week older than the project's latest run, or a day if it is on another branch. A sub-agent's report is shown only
for a session that gave no answer, since an answer may have outdated it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cached_property, partial
from typing import NamedTuple, Protocol

from memory_service.protocol.facts import Fact
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory, author_of
from memory_service.protocol.rules import QUOTED, Rule
from memory_service.protocol.times import seen_from
from memory_service.recall import handover
from memory_service.recall.cues import role_in_conversation
from memory_service.recall.packing import Caps, inert, wrapped
from memory_service.recall.passages import resized
from memory_service.recall.prompts import is_routine, one_line
from memory_service.recall.turns import Part, part_in_session

NOTE_CHARS = 1_200

_NARROWEST = 160
_LINE_CHARS = 160
_SUBJECT_CHARS = 90
_MOST_SHIPPED = 3
_MOST_FAILING = 6
_MOST_PASSED = 3
_BRIEF_ANSWER_BYTES = 400  # an answer such as "Pushed, see the pull request" does not say what the work was
# Many a failed command is never run again, so a failure is told only while it is near the project's latest run.
_FAILURES_LAST = timedelta(days=7)
_FAILURES_LAST_ELSEWHERE = timedelta(days=1)  # on another branch
_NO_CHECK = re.compile(r"\b(?:git|docker|podman)\b[^&|;]*\bpush\b|^git commit$")
_UNFINISHED_LINE = re.compile(r"(?<![.!:;,。！\s])\s*\n")  # run together, two sentences may read as a third
_HASH = re.compile(r"^[0-9a-f]{7,40}: ")
_OPTION = re.compile(r" -\S+")
_COUNT = re.compile(r"\b\d+ (?:tests? )?(?:passed|passing|pass)\b")


class Item(Protocol):
    """Something to say, from the record `memory`."""

    @property
    def memory(self) -> Memory: ...

    def text(self, width: int, zone: tzinfo) -> str: ...


class Placed(NamedTuple):
    """Lower sections are printed first."""

    section: tuple[int, str]
    item: Item


@dataclass(frozen=True)
class Note:
    """A record as it is, from its start."""

    memory: Memory
    fact: Fact | None = None

    def text(self, width: int, zone: tzinfo) -> str:
        memory, fact = self.memory, self.fact
        remarks = [
            memory.kind,
            _day(memory.occurred_at, zone),
            (role := role_in_conversation(memory)) and f"said by {role}",
            ("verified fact" if fact.verification else "unverified fact") if fact else None,
            f"stale since {_day(fact.stale_after, zone)}" if fact and fact.stale and fact.stale_after else None,
            "superseded" if memory.superseded_by else None,
            memory.branch and f"on {memory.branch}",
        ]
        stop = resized(memory.content, (0, 0), width)[1]
        lines = [_heading(memory, remarks), memory.content[:stop].strip() + "…" * (stop < len(memory.content))]
        if outcomes := memory.outcomes:
            last = outcomes.latest[0]
            note = f": {one_line(last.note, _LINE_CHARS)}" if last.note else ""
            lines.append(
                f"Outcomes: {outcomes.successes} success, {outcomes.failures} failure. Latest, {last.result}{note}"
            )
        return "\n".join(lines)


@dataclass(frozen=True)
class StatedRule:
    """Never cut: half a rule may say the opposite."""

    memory: Rule

    def text(self, width: int, zone: tzinfo) -> str:
        rule = self.memory
        remarks = [
            rule.thought_type,
            _day(rule.last_said_at, zone),
            f"said {rule.times} times" if rule.times > 1 else None,
            f"seems to reverse {rule.reverses}" if rule.reverses else None,
        ]
        said = " ".join(_UNFINISHED_LINE.sub(" / ", rule.content).split())
        line = (
            f'{author_of(rule) or "The user"} said: "{said}"'
            if rule.source == QUOTED
            else f"Reworded from a prompt: {said}"
        )
        return f"{_heading(rule, remarks)}\n{line}"


class Turn(NamedTuple):
    request: str | None
    answer: Memory


@dataclass(frozen=True)
class Outline:
    """A session in a few lines. `memory` is its last answer, or failing that its last record of work."""

    memory: Memory
    title: str | None
    last_request: str | None  # that `memory` answers
    earlier: Sequence[Turn]  # those before it, the newest first
    shipped: Sequence[Memory]  # commits and pull requests, the newest first
    weight: float  # how many times a note's width its outcome may take
    since: str | None = None  # a request that came after it

    @cached_property
    def _telling_turn(self) -> Turn | None:
        """If the last answer is brief, the last one that says more."""
        if not _is_brief(self.memory):
            return None
        telling = (
            one for one in self.earlier if not _is_brief(one.answer) or handover.read(one.answer.content).left_open
        )
        return next(telling, next(iter(self.earlier), None))

    def _is_new(self, request: str) -> bool:
        return not (self.title or "\n").startswith(request[: _LINE_CHARS // 2])

    def text(self, width: int, zone: tzinfo) -> str:
        memory, chars = self.memory, int(min(width, 2 * _NARROWEST) * self.weight)
        about = [
            f"session of {_minute(memory.occurred_at, zone)}",
            memory.agent_id,
            memory.branch and f"on {memory.branch}",
        ]
        lines = (f"{label}: {text}" for label, text in self._lines(chars) if text)
        return "\n".join([_heading(memory, about), *lines])

    def _lines(self, chars: int) -> Iterator[tuple[str, str | None]]:
        last, asked_chars = handover.read(self.memory.content), max(_LINE_CHARS, chars // 4)
        yield "Asked", self.title
        if turn := self._telling_turn:
            # A long session moves on, and without its own request an answer seems to be that to the first.
            requests = (one.request for one in self.earlier[self.earlier.index(turn) :])
            request = next((one for one in requests if one and not is_routine(one)), None)
            if request and self._is_new(request):
                yield "Then asked", one_line(request, asked_chars)
            earlier = handover.read(turn.answer.content)
            rest = one_line(" ".join(earlier.left_open), chars // 2)  # not labelled, as it may have been done since
            yield "Earlier", f"{earlier.outcome(chars - len(rest))} {rest}".strip()
        if self.last_request and self._is_new(self.last_request):
            yield "Last asked", one_line(self.last_request, asked_chars)
        part = part_in_session(self.memory)
        if part is Part.ANSWER:
            yield "Outcome", last.outcome(chars)
            yield "Left open", one_line(" ".join(last.left_open), chars)
        elif self.memory.kind is Kind.DISPATCH_SUMMARY:
            yield "Approved plan" if part is Part.PLAN else "Last report", handover.opening(self.memory.content, chars)
        for label, thought_type in (("Commits", "commit"), ("Pull requests", "pull_request")):
            yield label, _subjects([one for one in self.shipped if (one.thought_type or "").lower() == thought_type])
        if self.since and self.since != self.title:
            yield "Asked since", one_line(self.since, chars)


@dataclass(frozen=True)
class Failure:
    memory: Memory

    def text(self, width: int, zone: tzinfo) -> str:
        memory, names = self.memory, self.memory.metadata.get("failing")
        heading = _heading(memory, [_day(memory.occurred_at, zone), memory.branch and f"on {memory.branch}"])
        if isinstance(names, list) and names:
            more = f" and {len(names) - _MOST_FAILING} more" if len(names) > _MOST_FAILING else ""
            detail = ", ".join(one_line(str(name), _LINE_CHARS) for name in names[:_MOST_FAILING]) + more
        else:
            lines = [line for line in memory.content.split("\n")[1:] if not line.startswith("[output cut")]
            detail = (
                "" if _NO_CHECK.search(_command(memory)) else one_line(" ".join(lines), min(width, 2 * _LINE_CHARS))
            )
        return f"{heading}\nFailing when last run: {_run(memory)}\n{detail}".strip()


@dataclass(frozen=True)
class Passed:
    """The latest runs that passed, in one line."""

    runs: Sequence[Memory]

    @property
    def memory(self) -> Memory:
        return self.runs[0]

    def text(self, width: int, zone: tzinfo) -> str:
        day, told = _day(self.memory.occurred_at, zone), []
        for run in self.runs:
            remarks = _COUNT.findall(run.content.partition("\n")[2])[-1:]
            remarks += {_day(run.occurred_at, zone)} - {day}
            told.append(f"{_run(run)} ({', '.join(remarks)})" if remarks else _run(run))
        return f"{_heading(self.memory, [day])}\nLast passed: {'; '.join(told)}"


def _is_brief(answer: Memory) -> bool:
    return len(answer.content.encode()) < _BRIEF_ANSWER_BYTES


def state_of(runs: Sequence[Memory]) -> list[Item]:
    """What is failing now and what last passed, from the latest run of each command, those of the branch first."""
    if not runs:
        return []
    latest = max(run.occurred_at for run in runs)
    passed = [run for run in runs if run.metadata["outcome"] == "success"]
    failed = [
        run
        for run in runs
        if run.metadata["outcome"] == "failure"
        and latest - run.occurred_at <= (_FAILURES_LAST if run.branch == runs[0].branch else _FAILURES_LAST_ELSEWHERE)
    ]
    failing = [run for run in failed if not any(_covers(later, run) for later in passed)]
    checks = _distinct(run for run in passed if not _NO_CHECK.search(_command(run)))[:_MOST_PASSED]
    items: list[Item] = [*map(Failure, _distinct(failing))]
    return [*items[:_MOST_FAILING], *([Passed(checks)] if checks else [])]


def _covers(passed: Memory, failed: Memory) -> bool:
    """`pytest` passing answers for `pytest tests/test_cart.py` that failed before it, and not the other way round."""
    same_place = (passed.branch, passed.metadata.get("folder")) == (failed.branch, failed.metadata.get("folder"))
    if not same_place or passed.occurred_at < failed.occurred_at:
        return False
    # A failure that names no test is one of building or starting, which the same command with any options disproves.
    if not failed.metadata.get("failing") and _OPTION.sub("", _command(failed)) == _OPTION.sub("", _command(passed)):
        return True
    steps = _command(passed).split(" && ")
    return all(any(_is_within(step, wider) for wider in steps) for step in _command(failed).split(" && "))


def _is_within(step: str, wider: str) -> bool:
    return f"{step} ".startswith(f"{wider} ")


def _distinct(runs: Iterable[Memory]) -> list[Memory]:
    first: dict[str, Memory] = {}
    for run in runs:
        first.setdefault(_run(run), run)
    return list(first.values())


def _command(run: Memory) -> str:
    command = run.metadata.get("command")
    verdict, colon, rest = run.content.partition("\n")[0].partition(": ")
    return command if isinstance(command, str) else rest if colon else verdict


def _run(run: Memory) -> str:
    folder = run.metadata.get("folder")
    return f"`{one_line(_command(run), _SUBJECT_CHARS)}`" + (
        f" in {one_line(str(folder), _SUBJECT_CHARS)}" if folder else ""
    )


def _subjects(messages: Sequence[Memory]) -> str:
    """A commit that was amended or rebased is named once, by its latest hash."""
    latest: dict[str, str] = {}
    for one in messages:
        subject = re.sub(r"^(?:Commit|Pull request):? ", "", one.content.partition("\n")[0])
        latest.setdefault(_HASH.sub("", subject), subject)
    subjects = list(latest.values())
    shown = "; ".join(one_line(subject, _SUBJECT_CHARS) for subject in reversed(subjects[:_MOST_SHIPPED]))
    return f"…; {shown}" if len(subjects) > _MOST_SHIPPED else shown


def _day(moment: datetime, zone: tzinfo) -> str:
    return str(seen_from(zone, moment).date())


def _minute(moment: datetime, zone: tzinfo) -> str:
    return seen_from(zone, moment).isoformat(" ", "minutes").replace("+00:00", "Z")


def _heading(memory: Memory, remarks: Iterable[str | None]) -> str:
    author = author_of(memory)
    return f"[{memory.id}] {', '.join(filter(None, [*remarks, author and f'by {author}']))}"


def fit(items: Sequence[Placed], caps: Caps, widest: int, zone: tzinfo) -> tuple[str, list[Placed]]:
    """As many items as fit when narrow, the earlier ones by preference; then all are widened alike."""
    blocks: dict[tuple[int, int], str] = {}

    def block(item: Item, width: int) -> str:
        if (key := (id(item), width)) not in blocks:
            blocks[key] = inert(item.text(width, zone))
        return blocks[key]

    render = partial(_render, block)
    chosen = list(items[: caps.items])
    if not caps.hold(render(chosen, _NARROWEST)):
        chosen = []
        for one in items:
            if len(chosen) != caps.items and caps.hold(render([*chosen, one], _NARROWEST)):
                chosen.append(one)
    fits, too_wide = _NARROWEST, widest + 1
    if not chosen and caps.hold(render(items[:1], _NARROWEST // 8)):
        chosen, fits = list(items[:1]), _NARROWEST // 8
    if caps.hold(render(chosen, widest)):
        fits = widest
    while too_wide - fits > 8:
        width = (fits + too_wide) // 2
        fits, too_wide = (width, too_wide) if caps.hold(render(chosen, width)) else (fits, width)
    return render(chosen, fits), sorted(chosen, key=lambda one: one.section)


def _render(block: Callable[[Item, int], str], items: Sequence[Placed], width: int) -> str:
    blocks, title = [], ""
    for section, item in sorted(items, key=lambda one: one.section):
        if section[1] != title:
            title = section[1]
            blocks.append(f"## {title}")
        blocks.append(block(item, width))
    return wrapped(blocks)
