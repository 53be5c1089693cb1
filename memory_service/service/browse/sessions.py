"""Listing sessions, and opening the turns around a record."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import repair
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory
from memory_service.protocol.sessions import SESSIONS, TURNS, GetTurns, ListSessions, Session, SessionPage, Turn, Turns
from memory_service.recall import handover
from memory_service.recall.prompts import one_line, request_in
from memory_service.recall.turns import PROMPT_CHARS, Part, part_in_session, twin_id
from memory_service.recall.words import query_words
from memory_service.service.browse.records import READ_FOR_A_LIST, listed, position_in
from memory_service.service.runtime import cursors
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View, existing, scope_of
from memory_service.service.runtime.service import Service, serves
from memory_service.service.runtime.session_ids import with_whole_id
from memory_service.store import query, reads
from memory_service.store.filters import Mention, Trait
from memory_service.store.records import Record
from memory_service.store.scopes import SHARED
from memory_service.store.selection import Selection, Visibility
from memory_service.store.sql import Connection
from memory_service.store.turns import as_typed

_TITLE_CHARS = 160
_ENDING_CHARS = 300
_OPENING_TURNS = 8  # a title is looked for in so many
_MOST_ON_A_SIDE = 200


@dataclass(frozen=True)
class SessionReader:
    """Reads the first or the last records of several sessions at once. Each is known by its project and its id."""

    connection: Connection
    view: View
    sessions: Sequence[str]

    async def first(self, trait: Trait | None, most: int, chars: int | None) -> dict[tuple[str, str], list[Record]]:
        return await self._read(trait, most, chars, newest_first=False)

    async def last(self, trait: Trait | None, most: int, chars: int | None) -> dict[tuple[str, str], list[Record]]:
        return await self._read(trait, most, chars, newest_first=True)

    async def titles(self) -> dict[tuple[str, str], str | None]:
        """From the answers' copies of their prompts, so that pruning changes no title."""
        openings = await self.first(Trait.ANSWER_OR_PLAN, _OPENING_TURNS, PROMPT_CHARS)
        return {key: _title(records) for key, records in openings.items()}

    async def counts(self) -> dict[tuple[str, str], tuple[int, ...]]:
        whole = replace(self.view.selection, visibilities=tuple(Visibility)).unexpired().where(sessions=self.sessions)
        rows = await reads.fetch(self.connection, query.sessions(whole, counted=True))
        return {(self.view.projects[scope], session): tuple(counts) for scope, session, *counts in rows}

    def of_prompts(self) -> "SessionReader":
        selection = self.view.selection.its_noise().where(kinds=(Kind.USER_PROMPT,))
        return replace(self, view=replace(self.view, selection=selection))

    async def _read(
        self, trait: Trait | None, most: int, chars: int | None, *, newest_first: bool
    ) -> dict[tuple[str, str], list[Record]]:
        by_session: defaultdict[tuple[str, str], list[Record]] = defaultdict(list)
        if self.sessions:
            selection = self.view.selection.where(trait=trait)
            statement = query.of_each(selection, list(set(self.sessions)), most, newest_first=newest_first)
            for record in await reads.found_by(self.connection, statement, selection, self.view.projects, chars):
                if len(records := by_session[key_of(record.memory)]) < most:
                    records.append(record)
        return by_session


def key_of(memory: Memory) -> tuple[str, str]:
    return memory.project, memory.session_id or ""


def first_request(prompts: Iterable[str | None]) -> str | None:
    """A session that only ever ran a command is known by that."""
    typed = [prompt for prompt in prompts if prompt]
    commands = (prompt for prompt in typed if prompt.startswith("/"))
    title = next(filter(None, map(request_in, typed)), None) or next(commands, None)
    return title and one_line(title, _TITLE_CHARS)


def _title(opening: Sequence[Record]) -> str | None:
    """A session may open with a plan that was approved in the one before it."""
    texts: list[str | None] = []
    for record in opening:
        is_plan = part_in_session(record.memory) is Part.PLAN
        texts += [record.tie.request, record.prompt, record.memory.content if is_plan else None]
    return first_request(texts)


@serves(SESSIONS)
async def sessions(service: Service, caller: Caller, request: ListSessions) -> SessionPage:
    """The filters choose the sessions. What is said of each comes from the whole of it."""
    request = await with_whole_id(service, caller, request)
    before = position_in(request.cursor) if request.cursor else None
    words = names.trimmed(repair(request.query or ""))
    if request.include_noise is None and (words or request.failed):  # prompts and tool calls are noise
        request = structs.replace(request, include_noise=True)
    view = await service.projects.view(caller, request)
    whole = replace(view, selection=replace(view.selection, filters={}))
    selection = view.selection
    async with service.database.connection() as connection:
        if words:
            languages = (await reads.size(connection, selection)).languages
            mention = Mention(words, [word.terms for word in query_words(words, languages)])
            selection = selection.where(trait=Trait.EXCHANGED, mention=mention)
        if request.failed:
            failures = replace(whole.selection, visibilities=tuple(Visibility)).where(trait=Trait.FAILED)
            failing = await reads.fetch(connection, query.sessions(failures))
            selection = selection.where(scoped_sessions=[f"{scope} {session}" for scope, session in failing])
        statement = query.latest(selection, request.limit + 1, before)
        found = await reads.found_by(connection, statement, selection, view.projects, 0)
        page = [record.memory for record in found[: request.limit]]
        results = await described(SessionReader(connection, whole, [key_of(one)[1] for one in page]), page)
        more = len(found) > len(page)
        total = len(await reads.fetch(connection, query.sessions(selection)) if more or before else page)
    return SessionPage(results, total, cursors.write((page[-1].occurred_at, page[-1].id)) if more else None)


async def described(reader: SessionReader, page: Sequence[Memory]) -> list[Session]:
    """The session of each of these records."""
    firsts, lasts = await reader.first(None, 1, 0), await reader.last(None, 1, 0)
    counts, first_prompts = await reader.counts(), await reader.of_prompts().first(None, 1, 0)
    openings = await reader.first(Trait.ANSWER_OR_PLAN, 1, 0)
    answers, titles = await reader.last(Trait.ANSWER_OR_PLAN, 1, 4 * _ENDING_CHARS), await reader.titles()
    short_answers = await reader.last(Trait.SHORT_ANSWER, 1, _ENDING_CHARS)
    unanswered = replace(reader, sessions=[session for _, session in firsts.keys() - openings.keys()])
    for key, prompts in (await unanswered.of_prompts().first(None, _OPENING_TURNS, READ_FOR_A_LIST)).items():
        titles.setdefault(key, first_request(as_typed(one.memory.content, one.memory.source) for one in prompts))
    results = []
    for match in page:
        key = key_of(match)
        last = lasts[key][0].memory if lasts[key] else match
        endings = [one.memory for one in (*answers[key], *short_answers[key])]
        answer = max(endings, key=lambda one: one.occurred_at, default=None)
        starts = [*(one.memory.occurred_at for one in firsts[key]), *(one.tie.prompted_at for one in openings[key])]
        owned = next((one.memory for one in (*first_prompts[key], *openings[key], *firsts[key])), match)
        typed, failures, in_recall, noise = counts.get(key, (0, 0, 0, 0))
        results.append(
            Session(
                session_id=key[1],
                project=match.project,
                title=titles.get(key),
                started_at=min(filter(None, starts), default=match.occurred_at),
                ended_at=last.occurred_at,
                agent_id=last.agent_id,
                branch=last.branch,
                ending=handover.opening(_words_of(answer), _ENDING_CHARS) if answer else None,
                last_id=(answer or last).id,
                principal=owned.principal,
                user_id=owned.user_id,
                prompts=typed,
                failures=failures,
                in_recall=in_recall,
                noise=noise,
            )
        )
    return results


def _words_of(answer: Memory) -> str:
    """A short one is stored under the name of its hook."""
    return re.sub(r"\A\w+: ", "", answer.content) if answer.kind is Kind.HOOK_EVENT else answer.content


@serves(TURNS)
async def turns(service: Service, caller: Caller, request: GetTurns) -> Turns:
    async with service.database.connection() as connection:
        scope = await scope_of(connection, caller, request.id)
        hit = await existing(connection, scope, request.id)
        users = (SHARED, hit.memory.user_id) if hit.memory.user_id else caller.users
        selection = Selection.everything([scope.id], users).unexpired()
        selection = selection if request.include_events else selection.where(trait=Trait.SAID)
        view = View(selection, {scope.id: scope.project})
        earlier, later = [await _beside(connection, view, hit.memory, earlier=side) for side in (True, False)]
    records = [*reversed(earlier), hit, *later]
    # Each side was read one past its limit, to tell whether the session goes on.
    groups = _by_turn([*reversed(earlier[:_MOST_ON_A_SIDE]), hit, *later[:_MOST_ON_A_SIDE]])
    middle = next(number for number, group in enumerate(groups) if hit in group)
    shown = groups[max(middle - request.before, 0) : middle + request.after + 1]
    start, stop = records.index(shown[0][0]), records.index(shown[-1][-1]) + 1
    return Turns(
        session_id=hit.memory.session_id,
        turns=[_turn(group) for group in shown],
        earlier=records[start - 1].memory.id if start else None,
        later=records[stop].memory.id if stop < len(records) else None,
    )


async def _beside(connection: Connection, view: View, memory: Memory, *, earlier: bool) -> list[Record]:
    """The nearest first."""
    if memory.session_id is None:
        return []
    position, most = (memory.occurred_at, memory.id), _MOST_ON_A_SIDE + 1
    statement = query.of_each(view.selection, [memory.session_id], most, newest_first=earlier, beyond=position)
    return (await reads.found_by(connection, statement, view.selection, view.projects, READ_FOR_A_LIST))[:most]


def _by_turn(records: Sequence[Record]) -> list[list[Record]]:
    """A turn starts with a prompt. Where that was pruned, it starts after the answer to another one."""
    prompts = {record.memory.id for record in records if record.memory.kind is Kind.USER_PROMPT}
    groups: list[list[Record]] = [[]]
    answered = 0  # how many records of the last group lead up to its last answer
    for record in records:
        group, tie = groups[-1], record.tie
        pruned_at = None if tie.prompt_id in prompts else tie.prompted_at
        if record.memory.id in prompts and group:
            groups.append([])
            answered = 0
        elif answered and pruned_at and pruned_at > group[answered - 1].memory.occurred_at:
            groups[-1:] = group[:answered], group[answered:]
            answered = 0
        groups[-1].append(record)
        if part_in_session(record.memory) in (Part.ANSWER, Part.SHORT_ANSWER):
            answered = len(groups[-1])
    return groups


def _turn(group: Sequence[Record]) -> Turn:
    memories = [listed(record.memory) for record in group]
    ids = {memory.id for memory in memories}
    copies = (record.prompt for record in group if record.prompt)
    prompt = memories[0].content if memories[0].kind is Kind.USER_PROMPT else next(copies, None)
    # The record of a turn's changes repeats its short answer.
    return Turn(prompt, [one for one in memories if not (one.metadata.get("ends_turn") and twin_id(one.id) in ids)])
