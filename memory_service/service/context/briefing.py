"""Choosing what a briefing says. `recall/briefing.py` words it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar
from uuid import UUID

from msgspec import structs

from memory_service.protocol.context import TOKEN_BUDGETS, Context, Depth, GetContext, Source
from memory_service.protocol.memories import EVERY_PROJECT, Memory
from memory_service.recall.briefing import (
    NOTE_CHARS,
    Item,
    Note,
    Outline,
    Passed,
    Placed,
    StatedRule,
    Turn,
    fit,
    state_of,
)
from memory_service.recall.packing import Caps, Originals, count_tokens, inert
from memory_service.recall.prompts import request_in
from memory_service.recall.turns import PROMPT_CHARS, TIED, part_in_session
from memory_service.service.browse.rules import rules_in
from memory_service.service.browse.sessions import SessionReader, first_request, key_of
from memory_service.service.runtime import clock
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.service import Service
from memory_service.store import facts, query, reads
from memory_service.store.filters import Section, Trait
from memory_service.store.records import Record
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

R = TypeVar("R")


class Layout(NamedTuple):
    """`most` is for the light depth. Under a tight cap, sections give way in proportion to their `share`."""

    title: str
    most: int
    share: float


SECTIONS = {
    Section.RULE: Layout("Rules quoted from the user", 20, 4),
    Section.FACT: Layout("Facts", 30, 4),
    Section.LASTING: Layout("Decisions and conventions", 60, 10),
    Section.MESSAGE: Layout("Latest messages", 40, 4),
    Section.WORK: Layout("Latest sessions", 5, 1),
    Section.RUN: Layout("Tests and builds", 60, 2),
    Section.CHOICE: Layout("What the user chose when asked", 2, 0.5),
    Section.RESULT: Layout("Latest results", 8, 2),
    Section.REPORT: Layout("Latest reports", 4, 1),
    Section.REFERENCE: Layout("Reference notes", 8, 1),
    Section.NOISE: Layout("Prompts and events", 10, 1),
}

_EVERYWHERE = Layout("The user's preferences, in all their projects", 20, 10)
_OWN_SECTION = (-2, "This session so far")

_SCALE = {Depth.LIGHT: 1, Depth.MEDIUM: 2, Depth.DEEP: 4}

_OWN_WEIGHT, _LATEST_WEIGHT, _OTHER_WEIGHT = 6, 3.5, 1.25

_LAST_ANSWERS = 4

_LAST_PROMPTS = 8

_MOST_SHIPPED = 20

_MOST_COUNTED = 10_000


class Briefing(NamedTuple):
    """`whole` are the records that it shows in full. A prompt may still need another part of the others.

    `quoted` has the records that each entry repeats, under the id in its heading."""

    context: Context
    whole: list[UUID]
    quoted: dict[UUID, Sequence[Memory]]


async def briefing(service: Service, caller: Caller, request: GetContext, resumed: str | None = None) -> Briefing:
    """Here `branch` does not narrow: it says whose records come first. The `resumed` session comes before all."""
    view = await service.projects.view(
        caller,
        structs.replace(
            request, project=request.project if request.projects else caller.project(request.project), branch=None
        ),
    )
    on_branch = Selection.of(request, list(view.projects), caller.users)
    preferred = [view.selection] if on_branch == view.selection else [on_branch, view.selection]
    scale = _SCALE[request.depth]

    async def choose(work: Callable[[_Chooser], Awaitable[R]]) -> R:
        async with service.database.connection() as connection:
            return await work(_Chooser(connection, view, preferred, scale, resumed))

    # Side by side, so that the database works on one part while this process reads another.
    (own, sessions), others, preferences, total = await asyncio.gather(
        choose(_Chooser.sessions),
        choose(_Chooser.other_sections),
        _preferences(service, caller, request, scale),
        _count(service, view),
    )
    items = others | {Section.WORK: sessions}
    turns = [(-1.0, Placed(_OWN_SECTION, item)) for item in own] + _in_turns(-1, _EVERYWHERE, preferences)
    for place, (section, layout) in enumerate(SECTIONS.items()):
        turns += _in_turns(place, layout, items[section])
    budget = TOKEN_BUDGETS[request.depth]
    caps = Caps(min(request.max_tokens or budget, budget), request.max_chars, request.max_items)
    by_preference = [placed for _, placed in sorted(turns, key=lambda turn: (turn[0], turn[1].section))]
    text, shown = await asyncio.to_thread(fit, by_preference, caps, NOTE_CHARS * scale, caller.zone)
    memories = [placed.item.memory for placed in shown]
    context = Context(
        text=text,
        tokens=count_tokens(text),
        route="briefing",
        sources=[Source(memory.id, "match") for memory in memories],
        omitted=max(total - len(shown), 0),
        withheld=0,
        warnings=[],
    )
    quoted = {item.memory.id: item.runs if isinstance(item, Passed) else [item.memory] for _, item in shown}
    return Briefing(context, [memory.id for memory in memories if inert(memory.content.strip()) in text], quoted)


def _in_turns(place: int, layout: Layout, items: Sequence[Item]) -> list[tuple[float, Placed]]:
    return [(position / layout.share, Placed((place, layout.title), item)) for position, item in enumerate(items)]


async def _count(service: Service, view: View) -> int:
    async with service.database.connection() as connection:
        return sum([await reads.count(connection, side, _MOST_COUNTED) for side in view.selection.by_index()])


async def _preferences(service: Service, caller: Caller, request: GetContext, scale: int) -> Sequence[Item]:
    """Those that hold in all of the user's projects."""
    view = await service.projects.view(
        caller, structs.replace(request, project=EVERY_PROJECT, projects=None, branch=None, track=None)
    )
    if not view.projects or request.project == EVERY_PROJECT:
        return []
    async with service.database.connection() as connection:
        chooser = _Chooser(connection, view, [view.selection], scale, None)
        return (await chooser.newest({Section.LASTING: _EVERYWHERE.most * scale}))[Section.LASTING]


class _Chooser:
    def __init__(
        self, connection: Connection, view: View, preferred: list[Selection], scale: int, resumed: str | None
    ) -> None:
        self._connection = connection
        self._view = view
        self._preferred = preferred
        self._scale = scale
        self._resumed = resumed

    async def sessions(self) -> tuple[Sequence[Item], Sequence[Item]]:
        """The resumed one, and the latest of the others."""
        return await self._own_session(), await self._latest_sessions(SECTIONS[Section.WORK].most * self._scale)

    async def other_sections(self) -> dict[Section, Sequence[Item]]:
        most = {section: layout.most * self._scale for section, layout in SECTIONS.items()}
        del most[Section.WORK]
        rules = (await rules_in(self._connection, self._view))[: most.pop(Section.RULE)]
        return await self.newest(most) | {Section.RULE: [StatedRule(rule) for rule in rules]}

    async def newest(self, most: Mapping[Section, int]) -> dict[Section, Sequence[Item]]:
        view, ids = self._view, await self._newest_ids(most)
        wanted, chars = [key for keys in ids.values() for key in keys], NOTE_CHARS * self._scale + 1
        records = await reads.records(self._connection, view.selection, view.projects, wanted, chars)
        keys = {record.memory.fact_key for record in records.values() if record.memory.fact_key}
        users, now = view.selection.users, clock.now()
        of_record = await facts.by_record(self._connection, view.projects, users, keys, now) if keys else {}
        originals = Originals()

        def items(section: Section) -> Sequence[Item]:
            memories = [records[key].memory for key in ids[section] if key in records]
            if section is Section.RUN:
                return state_of(memories)
            return [Note(one, of_record.get(one.id)) for one in memories if one.fact_key or originals.admit(one)]

        return {section: items(section) for section in most}

    async def _own_session(self) -> Sequence[Item]:
        """An agent may be compacted in the middle of a turn, so this alone reads a prompt that has no answer."""
        if self._resumed is None:
            return []
        reader = SessionReader(self._connection, self._view, [self._resumed])
        prompts = [
            one.memory
            for found in (await reader.of_prompts().last(None, _LAST_PROMPTS, PROMPT_CHARS)).values()
            for one in found
        ]
        work = [found[0].memory for found in (await reader.last(Trait.WORK, 1, None)).values()]
        if not (work or prompts):
            return []
        (outline,) = await self._outlines(work or prompts[:1], _OWN_WEIGHT)
        is_answer = part_in_session(outline.memory) in TIED
        waiting = [one.content for one in prompts if not is_answer or one.occurred_at > outline.memory.occurred_at]
        title = outline.title or first_request(one.content for one in reversed(prompts))
        return [replace(outline, title=title, since=next(filter(None, map(request_in, waiting)), None))]

    async def _newest_ids(self, most: Mapping[Section, int]) -> dict[Section, list[UUID]]:
        ids: dict[Section, list[UUID]] = {section: [] for section in most}
        for selection in self._preferred:
            # Other branches keep some room: a decision made on one holds on all.
            room = most if selection is self._preferred[-1] else {key: limit * 3 // 4 for key, limit in most.items()}
            for section, found in (await reads.newest_by_section(self._connection, selection, room)).items():
                ids[section] += found
        return {section: list(dict.fromkeys(found))[: most[section]] for section, found in ids.items()}

    async def _latest_sessions(self, most: int) -> list[Outline]:
        """The latest on the branch, and then the latest of all."""
        latest: dict[str | None, Memory] = {}
        for selection in self._preferred:
            room = most if selection is self._preferred[-1] else 1
            statement = query.latest(selection.where(section=Section.WORK), room + bool(self._resumed))
            found = await reads.found_by(self._connection, statement, selection, self._view.projects, NOTE_CHARS)
            others = [record.memory for record in found if record.memory.session_id != self._resumed]
            latest |= {memory.session_id: memory for memory in others[:room]}
        outlines = await self._outlines(list(latest.values())[:most], _OTHER_WEIGHT * self._scale)
        first = [replace(outline, weight=_LATEST_WEIGHT * self._scale) for outline in outlines[:1]]
        return [*first, *outlines[1:]]

    async def _outlines(self, latest: Sequence[Memory], weight: float) -> list[Outline]:
        """A sub-agent's report stands for a session only if that has no answer, which may have outdated it."""
        reader = SessionReader(self._connection, self._view, [key_of(memory)[1] for memory in latest])
        titles, answers = await reader.titles(), await reader.last(Trait.ANSWER_OR_PLAN, _LAST_ANSWERS, None)
        shipped = await reader.last(Trait.SHIPPED, _MOST_SHIPPED, NOTE_CHARS)
        outlines = []
        for memory in latest:
            key = key_of(memory)
            last, *earlier = answers[key] or [Record(memory)]
            outlines.append(
                Outline(
                    memory=last.memory,
                    title=titles.get(key),
                    last_request=request_in(last.prompt or ""),
                    earlier=[Turn(request_in(record.prompt or ""), record.memory) for record in earlier],
                    shipped=[record.memory for record in shipped[key]],
                    weight=weight,
                )
            )
        return outlines
