"""Forgetting one record, or all that match. The deletion is of the records that the preview counted."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import sha256
from uuid import UUID

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import repair
from memory_service.capture.pipeline import key_hash
from memory_service.capture.redact import redact
from memory_service.capture.tombstones import READ_CHARS, of_path, of_record, of_rule, of_session, path_of
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.ingested import FIND_USED_KEYS, FindUsedKeys, UsedKeys
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import FORGET, Forget, Forgotten, Memory, MemoryId
from memory_service.protocol.recall import Filters
from memory_service.protocol.removal import FORGET_MATCHING, HISTORY, ForgetMatching, Removal
from memory_service.protocol.rules import DROP_RULE, is_a_rule
from memory_service.protocol.times import read_time
from memory_service.service.runtime import clock, cursors
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.recall_log import asker
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write import answers, changes, prompt_rules
from memory_service.service.write.queries import LoggedQueries, asked_within
from memory_service.store import facts, ingested, links, memories, reads, recalls, told, tombstones
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection
from memory_service.store.turns import as_typed

_TOGETHER = 500  # in one transaction, so that the project's other writers soon get their turn
_EXAMPLES = 5
_EXAMPLE_CHARS = 300
_FILTERS = [name for name in ForgetMatching.__struct_fields__ if name in Filters.__struct_fields__]
_BEGUN = b""  # in place of a digest: the deletion was confirmed, and has stopped at its `limit`


@serves(FORGET)
async def forget(service: Service, caller: Caller, request: Forget) -> Forgotten | None:
    await service.recall_log.flush()
    async with service.projects.changing(caller, request.id) as (connection, scope, record):
        changes.refuse_if_fact(record.memory)
        if is_a_rule(record.memory):
            others = [one.id for one in await _drop(connection, caller, scope, record) if one.id != request.id]
            return Forgotten([], others) if others else None
        ids = await changes.earlier_versions(connection, scope, [request.id])
        earlier = await reads.by_id(connection, scope, ids, READ_CHARS)
        also = earlier if request.earlier_versions else {}
        doomed = [record.memory, *(one.memory for one in also.values())]
        for memory in doomed:
            caller.require_author(memory)
        await changes.refuse_if_anothers_go_too(connection, scope, caller, record.memory)
        await delete(connection, scope, doomed, await LoggedQueries.of(connection, caller, scope))
    return Forgotten([one for one in earlier if one not in also], list(also)) if earlier else None


@serves(DROP_RULE)
async def drop_rule(service: Service, caller: Caller, request: MemoryId) -> None:
    await service.recall_log.flush()
    async with service.projects.changing(caller, request.id) as (connection, scope, record):
        if not is_a_rule(record.memory):
            detail = f"`id`: {request.id} is not a rule; to delete it, use DELETE /v1/memories/{request.id}."
            raise ServiceError(409, "not_a_rule", detail)
        await _drop(connection, caller, scope, record)


async def _drop(connection: Connection, caller: Caller, scope: Scope, rule: Record) -> list[Memory]:
    caller.require_author(rule.memory)
    await changes.refuse_if_anothers_go_too(connection, scope, caller, rule.memory)
    sayings = await prompt_rules.sayings_of(connection, scope, rule)
    await delete(connection, scope, sayings, await LoggedQueries.of(connection, caller, scope))
    await bury(connection, scope, (of_rule(one, line) for one in sayings for line in one.content.split("\n")))
    return sayings


async def delete_replaced(service: Service, caller: Caller, memory_id: UUID) -> None:
    """For a record that a better one of the same event has replaced. Nobody asked to forget it."""
    async with service.projects.changing(caller, memory_id) as (connection, scope, record):
        caller.require_author(record.memory)
        await changes.close_chain(connection, scope, record.memory, or_current=True)
        await memories.delete(connection, scope, memory_id)


async def delete(connection: Connection, scope: Scope, doomed: Sequence[Memory], queries: LoggedQueries | None) -> None:
    """Without `queries` this is pruning, which leaves what other records and the log repeat of them."""
    withdrawn = await prompt_rules.withdraw(connection, scope, doomed) if queries else []
    if withdrawn:  # which may have been among them, or have changed what supersedes them
        staying = await reads.by_id(connection, scope, [memory.id for memory in doomed], READ_CHARS)
        doomed = [record.memory for record in staying.values()]
    if queries:
        await answers.remove_copies(connection, scope, doomed)
        await queries.forget_naming(connection, [memory.content for memory in (*doomed, *withdrawn)])
        await told.forget_quoting(connection, scope, told.marks_of([*doomed, *withdrawn]))
    await changes.close_chain(connection, scope, *doomed)
    await memories.delete(connection, scope, *(memory.id for memory in doomed))
    await bury(connection, scope, await asyncio.to_thread(_hashes_of, [*doomed, *withdrawn]))


def _hashes_of(deleted: Sequence[Memory]) -> set[bytes]:
    """An older record may hold a wrapper, or a secret that is recognised by now. Its text would return without them."""
    today = [structs.replace(one, content=redact(as_typed(one.content[:READ_CHARS], one.source))[0]) for one in deleted]
    return {one for memory in (*deleted, *today) for one in of_record(memory)}


async def bury(connection: Connection, scope: Scope, hashes: Iterable[bytes]) -> None:
    await tombstones.add(connection, scope, dict.fromkeys(hashes, clock.now()))
    await ingested.clear(connection, scope)


@serves(FIND_USED_KEYS)
async def find_used_keys(service: Service, caller: Caller, request: FindUsedKeys) -> UsedKeys:
    hashes = {key_hash(key, user): key for key in request.keys for user in (None, caller.user)}
    used = {}
    if scope := await service.projects.find(caller, request.project):
        async with service.database.connection() as connection:
            used = await memories.used_keys(connection, scope, hashes)
    stored = {hashes[one] for one, (_, memory_id) in used.items() if memory_id}
    return UsedKeys(sorted(stored), sorted({hashes[one] for one in used} - stored))


@serves(FORGET_MATCHING)
async def forget_matching(service: Service, caller: Caller, request: ForgetMatching) -> Removal:
    view = await service.projects.view(caller, _filters(request))
    view = replace(view, selection=_deletable(caller, request, view.selection))
    until, digest = _confirmed(request.confirmation) if request.confirmation else (clock.now(), None)
    await service.recall_log.flush()
    deletion = _Deletion(service, caller, request, view, until)
    await deletion.find(request.limit if digest == _BEGUN else None)
    if digest is None:
        return deletion.preview()
    if digest not in (_BEGUN, deletion.digest()):
        detail = "`confirmation` is for other records than those that match now, so nothing was deleted; look again."
        raise ServiceError(409, "preview_outdated", detail)
    return await deletion.carry_out()


def _deletable(caller: Caller, request: ForgetMatching, selection: Selection) -> Selection:
    everything = Selection.everything(list(selection.scopes), caller.users_by_id)
    matching = replace(everything, filters=selection.filters)
    matching = matching.where(path=_path(request), expired_at=clock.now() if request.expired else None)
    if caller.named_user:
        return replace(matching, users=(caller.named_user,))
    if caller.role is Role.ADMIN:
        return matching
    if request.session_id is None:
        detail = "This needs an admin key, unless it names a `session_id` or a `user_id` of the caller's own."
        raise ServiceError(403, "role_forbidden", detail)
    return matching.where(own_to=caller.principal)


@dataclass
class _Deletion:
    service: Service
    caller: Caller
    request: ForgetMatching
    view: View
    until: datetime  # what was captured after the preview is not touched
    doomed: dict[UUID, tuple[Scope, Kind]] = field(default_factory=dict)
    earlier: set[UUID] = field(default_factory=set)
    queries: set[str] = field(default_factory=set)
    examples: list[Memory] = field(default_factory=list)
    spared: dict[UUID, str] = field(default_factory=dict)

    @property
    def _filters(self) -> set[str]:
        return set(self.view.selection.filters) - {"own_to"}

    @property
    def _only_cold(self) -> bool:
        return set(self.view.selection.filters.get("tiers", ())) == {Tier.COLD}

    @property
    def _is_pruning(self) -> bool:
        """That picks records by age and kind alone. Whoever names a session, a person or a tag means to forget."""
        return self._only_cold and self._filters <= {"tiers", "kinds", "until"}

    @property
    def _log(self) -> recalls.Part:
        user = None if self.view.selection.users is None else asker(self.caller)
        return recalls.Part(self.caller.workspace, names.slug("project", self.request.project), user)

    def _selections(self) -> Iterator[tuple[Scope, Selection]]:
        for scope in self.view.scopes:
            selection = replace(self.view.selection, scopes=(scope.id,))
            yield scope, selection
            if self._is_pruning and "until" in self._filters:  # whatever its tier and its age
                yield (
                    scope,
                    replace(selection, filters={}).where(expired_at=self.until, kinds=selection.filters.get("kinds")),
                )

    @property
    def _whole_session(self) -> str | None:
        return names.trimmed(self.request.session_id) if self._filters == {"session_id"} else None

    async def find(self, enough: int | None) -> None:
        async with self.service.database.connection() as connection:
            if self._whole_session or not self._filters:
                self.queries = await asked_within(connection, self.caller, self._log, self._whole_session)
            for scope, selection in self._selections():
                before = None
                while enough is None or len(self.doomed) < enough:
                    keys = await reads.newest(connection, selection, _TOGETHER, before)
                    matches = await self._choose(connection, scope, [memory_id for _, memory_id in keys])
                    earlier = await changes.earlier_versions(connection, scope, matches)
                    self.earlier.update(earlier)
                    if self.request.earlier_versions:
                        await self._choose(connection, scope, earlier)
                    if len(keys) < _TOGETHER:
                        break
                    before = keys[-1]

    async def _choose(self, connection: Connection, scope: Scope, ids: list[UUID]) -> list[UUID]:
        ids = [memory_id for memory_id in ids if memory_id not in self.doomed]
        evidence = await self._evidence(connection, scope, ids)
        successors = await _successors(connection, scope, ids) if self._only_cold else set()
        chosen = []
        for record in (await reads.by_id(connection, scope, ids, _EXAMPLE_CHARS + 1)).values():
            memory = record.memory
            if self._may_delete(memory) and await changes.anothers_behind(connection, scope, self.caller, memory):
                successors.add(memory.id)
            if memory.fact_key is not None or memory.id in evidence or memory.id in successors:
                self.spared[memory.id] = (
                    "fact" if memory.fact_key else "evidence" if memory.id in evidence else "successor"
                )
            elif memory.created_at <= self.until and self._may_delete(memory) and not self._outlasts(memory):
                self.doomed[memory.id] = scope, memory.kind
                chosen.append(memory)
        shown = [
            one for one in chosen if one.user_id in (None, self.caller.user)
        ]  # an admin has not asked to read more
        self.examples = sorted([*self.examples, *shown[:_EXAMPLES]], key=lambda one: one.occurred_at)[-_EXAMPLES:]
        return [memory.id for memory in chosen]

    def _may_delete(self, memory: Memory) -> bool:
        """An earlier version of one's own record may be another's."""
        return self.caller.role is Role.ADMIN or bool(memory.user_id) or memory.principal == self.caller.principal

    def _outlasts(self, memory: Memory) -> bool:
        """A conversation that has lost some of its tool calls cannot be continued."""
        has_expired = memory.expires_at is not None and memory.expires_at <= self.until
        return self._is_pruning and memory.source == HISTORY and not has_expired

    async def _evidence(self, connection: Connection, scope: Scope, ids: list[UUID]) -> set[UUID]:
        return set() if self.request.include_evidence else await facts.cited(connection, scope, ids)

    def digest(self) -> bytes:
        return sha256(b"".join(memory_id.bytes for memory_id in self.doomed)).digest()

    def preview(self) -> Removal:
        confirmation = cursors.write((self.until, self.digest())) if self.doomed or self.queries else None
        return self._reply(self.doomed, confirmation, deleted=False)

    async def carry_out(self) -> Removal:
        deleted: list[UUID] = []
        limit = self.request.limit or len(self.doomed) + 1
        try:
            for scope in self.view.scopes:
                # The oldest first, so that a deletion which stops has left no earlier version without its successor.
                ids = [memory_id for memory_id, (its_scope, _) in reversed(self.doomed.items()) if its_scope == scope]
                queries = await self._logged_queries(scope) if ids else None
                for start in range(0, len(ids), _TOGETHER):
                    deleted += await self._delete_some(scope, ids[start : start + _TOGETHER], queries)
                    if len(deleted) >= limit:
                        return self._reply(deleted, cursors.write((self.until, _BEGUN)), deleted=True)
            async with self.service.database.connection() as connection:
                await recalls.forget_texts(connection, self._log, self.queries)
        except ServiceError as error:
            detail = f"{error.detail} Before that, {len(deleted):,} of the {len(self.doomed):,} records were deleted."
            raise ServiceError(error.status, error.code, detail) from error
        return self._reply(deleted, None, deleted=True)

    async def _logged_queries(self, scope: Scope) -> LoggedQueries | None:
        if self._is_pruning:
            return None
        async with self.service.database.connection() as connection:
            return await LoggedQueries.of(connection, self.caller, scope)

    async def _delete_some(self, scope: Scope, ids: list[UUID], queries: LoggedQueries | None) -> list[UUID]:
        async with self.service.projects.writing(scope) as connection:
            cited = await self._evidence(connection, scope, ids)  # a fact may have come since the preview
            records = await reads.by_id(connection, scope, [one for one in ids if one not in cited], READ_CHARS)
            doomed = [record.memory for record in records.values()]
            await delete(connection, scope, doomed, queries)
            # The transcript may hold more of the session, and the file may be edited.
            if self._whole_session:
                await bury(connection, scope, map(of_session, doomed))
            if self._filters == {"path"}:
                await bury(connection, scope, map(of_path, filter(None, map(path_of, doomed))))
        return list(records)

    def _reply(self, ids: Iterable[UUID], confirmation: str | None, *, deleted: bool) -> Removal:
        counted, spared = [self.doomed[memory_id] for memory_id in ids], Counter(self.spared.values())
        return Removal(
            deleted=deleted,
            records=len(counted),
            by_project=dict(sorted(Counter(scope.project for scope, _ in counted).items())),
            by_kind=dict(Counter(kind for _, kind in counted).most_common()),
            examples=[_opening(memory) for memory in reversed(self.examples)],
            spared_evidence=spared["evidence"],
            spared_facts=spared["fact"],
            spared_successors=spared["successor"],
            earlier_versions=len(self.earlier - self.doomed.keys()),
            queries=len(self.queries),
            confirmation=confirmation,
        )


def _path(request: ForgetMatching) -> str | None:
    """How the paths of its documents begin. `.` is the top of a checkout."""
    if request.path is not None and not names.trimmed(request.path):
        raise invalid("path", "is blank; give a value, or leave it out")
    path = request.path and repair(request.path).rstrip("/")
    return None if path is None else "" if path == "." else f"{path}/"


def _filters(request: ForgetMatching) -> Filters:
    """A read takes a blank filter for none. Here an unset shell variable would then widen what is deleted."""
    given = {name: value for name in _FILTERS if (value := getattr(request, name)) is not None}
    if not given and request.path is None and not request.expired:
        raise ServiceError(422, "missing_field", "Give at least one filter, such as `project` or `session_id`.")
    for name, value in given.items():
        blank = isinstance(value, str) and not names.trimmed(value)
        if blank or (
            name not in ("project", "projects", "user_id")
            and not Selection.of(Filters(**{name: value}), [], None).is_narrowed
        ):
            raise invalid(name, "is blank; give a value, or leave it out")
    return Filters(**given, include_noise=True, include_superseded=True)


def _confirmed(confirmation: str) -> tuple[datetime, bytes]:
    try:
        moment, digest = cursors.read(confirmation, tuple[str, bytes])
        return read_time(moment), digest
    except (ServiceError, ValueError):
        raise invalid("confirmation", "is not one that a preview gave; send the request without it first") from None


async def _successors(connection: Connection, scope: Scope, ids: list[UUID]) -> set[UUID | None]:
    """Those that supersede a warm or durable record: `ingest` needs them to know that a section was removed."""
    older = await reads.by_id(connection, scope, await links.superseded_by(connection, scope, ids), 0)
    return {record.memory.superseded_by for record in older.values() if record.memory.tier is not Tier.COLD}


def _opening(memory: Memory) -> Memory:
    if len(memory.content) <= _EXAMPLE_CHARS:
        return memory
    return structs.replace(memory, content=memory.content[:_EXAMPLE_CHARS], content_truncated=True)
