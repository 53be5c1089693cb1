"""Deleting what filters match. One walk over the records serves the preview and the deletion, so they cannot differ."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import sha256
from uuid import UUID

from msgspec import structs

from memory_service.capture import names
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import Filters
from memory_service.protocol.removal import FORGET_MATCHING, ForgetMatching, Removal
from memory_service.protocol.times import read_time
from memory_service.recall.selection import Selection
from memory_service.service import cursors, supersession
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.projects import View
from memory_service.store import facts, links, memories, reads
from memory_service.store.scopes import Scope
from memory_service.store.types import Connection

_TOGETHER = 500  # in one transaction, so that the project's other writers soon get their turn
_EXAMPLES = 5
_EXAMPLE_CHARS = 300
_FILTERS = [name for name in ForgetMatching.__struct_fields__ if name in Filters.__struct_fields__]


@dataclass
class _Tally:
    include_evidence: bool
    created_until: datetime | None = None  # what was captured after the preview is not touched
    by_project: Counter[str] = field(default_factory=Counter)
    by_kind: Counter[Kind] = field(default_factory=Counter)
    examples: list[Memory] = field(default_factory=list)
    spared_evidence: int = 0
    spared_facts: int = 0
    spared_successors: int = 0
    latest: datetime | None = None
    digest: bytes = b""

    def doomed(self, matches: Iterable[Memory], evidence: set[UUID], successors: set[UUID | None]) -> list[Memory]:
        found = []
        for memory in matches:
            if memory.fact_key is not None:
                self.spared_facts += 1
            elif memory.id in evidence and not self.include_evidence:
                self.spared_evidence += 1
            elif memory.id in successors:
                self.spared_successors += 1
            elif self.created_until is None or memory.created_at <= self.created_until:
                found.append(memory)
                self.by_project[memory.project] += 1
                self.by_kind[memory.kind] += 1
                self.latest = max(memory.created_at, self.latest or memory.created_at)
                self.digest = sha256(self.digest + memory.id.bytes).digest()
        self.examples = sorted([*self.examples, *found[:_EXAMPLES]], key=lambda one: one.occurred_at)[-_EXAMPLES:]
        return found

    def as_reply(self, *, deleted: bool) -> Removal:
        return Removal(
            deleted=deleted,
            records=self.by_project.total(),
            by_project=dict(sorted(self.by_project.items())),
            by_kind=dict(self.by_kind.most_common()),
            examples=[_opening(memory) for memory in reversed(self.examples)],
            spared_evidence=self.spared_evidence,
            spared_facts=self.spared_facts,
            spared_successors=self.spared_successors,
            confirmation=cursors.write((self.latest, self.digest)) if self.latest and not deleted else None,
        )


@serves(FORGET_MATCHING)
async def forget_matching(service: Service, caller: Caller, request: ForgetMatching) -> Removal:
    view = await service.projects.view(caller, _filters(request))
    if request.confirmation is None:
        return (await _walk(service, view, _Tally(request.include_evidence), delete=False)).as_reply(deleted=False)
    until, digest = _confirmed(request.confirmation)
    if (await _walk(service, view, _Tally(request.include_evidence, until), delete=False)).digest != digest:
        detail = "`confirmation` is for other records than those that match now, so nothing was deleted; look again."
        raise ServiceError(409, "preview_outdated", detail)
    return (await _walk(service, view, _Tally(request.include_evidence, until), delete=True)).as_reply(deleted=True)


def _filters(request: ForgetMatching) -> Filters:
    """A read takes a blank filter for none. Here an unset shell variable would then widen what is deleted."""
    given = {name: value for name in _FILTERS if (value := getattr(request, name)) is not None}
    if not given:
        raise ServiceError(422, "missing_field", "Give at least one filter, such as `project` or `session_id`.")
    for name, value in given.items():
        blank = isinstance(value, str) and not names.trimmed(value)
        if blank or (name != "project" and not Selection.of(Filters(**{name: value}), []).is_narrowed):
            raise invalid(name, "is blank; give a value, or leave it out")
    return Filters(**given, include_noise=True, include_superseded=True)


def _confirmed(confirmation: str) -> tuple[datetime, bytes]:
    try:
        moment, digest = cursors.read(confirmation, tuple[str, bytes])
        return read_time(moment), digest
    except (ServiceError, ValueError):
        raise invalid("confirmation", "is not one that a preview gave; send the request without it first") from None


async def _walk(service: Service, view: View, tally: _Tally, *, delete: bool) -> _Tally:
    pruning = set(view.selection.tiers or ()) == {Tier.COLD}
    for scope in map(Scope._make, view.projects.items()):
        selection, before = replace(view.selection, scopes=(scope.id,)), None
        while True:
            async with service.projects.writing(scope) if delete else service.database.connection() as connection:
                keys = await reads.newest(connection, selection, _TOGETHER, before)
                ids = [memory_id for _, memory_id in keys]
                records = await reads.records(connection, selection, view.projects, ids, _EXAMPLE_CHARS + 1)
                evidence = await facts.cited(connection, scope, ids)
                successors = await _successors(connection, scope, ids) if pruning else set()
                doomed = tally.doomed((record.memory for record in records.values()), evidence, successors)
                if delete and doomed:
                    await _delete(connection, scope, doomed)
            if len(keys) < _TOGETHER:
                break
            before = keys[-1]
    return tally


async def _successors(connection: Connection, scope: Scope, ids: list[UUID]) -> set[UUID | None]:
    """Those that supersede a warm or durable record, which would be current again without them."""
    older = await reads.by_id(connection, scope, await links.superseded_by(connection, scope, ids), 0)
    return {record.memory.superseded_by for record in older.values() if record.memory.tier is not Tier.COLD}


async def _delete(connection: Connection, scope: Scope, doomed: list[Memory]) -> None:
    await supersession.close_chain(connection, scope, *doomed)
    await memories.delete(connection, scope, *(memory.id for memory in doomed))


def _opening(memory: Memory) -> Memory:
    if len(memory.content) <= _EXAMPLE_CHARS:
        return memory
    return structs.replace(memory, content=memory.content[:_EXAMPLE_CHARS], content_truncated=True)
