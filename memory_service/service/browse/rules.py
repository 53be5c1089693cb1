"""Listing the rules that hold, with how often each was said and which seem to contradict each other."""

import asyncio
from collections.abc import Mapping, Sequence

from msgspec import structs

from memory_service.capture.rules.stances import Stance
from memory_service.protocol.rules import RULES, ListRules, Reversal, Rule, Rules
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.service import Service, serves
from memory_service.store import reads, rules
from memory_service.store.filters import Trait
from memory_service.store.records import Record
from memory_service.store.rules import Sayings
from memory_service.store.sql import Connection

_MOST_WEIGHED = 300  # for reversals, which compares each pair
_MOST_LISTED = 100_000


@serves(RULES)
async def list_rules(service: Service, caller: Caller, request: ListRules) -> Rules:
    view = await service.projects.view(caller, request)
    async with service.database.connection() as connection:
        found = await rules_in(connection, view, _MOST_LISTED)
    stop = request.offset + request.limit
    return Rules(found[request.offset : stop], more=len(found) > stop, total=len(found))


async def rules_in(connection: Connection, view: View, most: int = _MOST_WEIGHED) -> list[Rule]:
    keys = await reads.newest(connection, view.selection.where(trait=Trait.RULE), most)
    records = list((await reads.records(connection, view.selection, view.projects, [key for _, key in keys])).values())
    sayings = await rules.sayings(connection, view.selection, {record.series for record in records if record.series})
    return await asyncio.to_thread(_weighed, records, sayings) if records else []


def reversals_among(found: Sequence[Rule]) -> list[Reversal]:
    by_id = {rule.id: rule for rule in found}
    return [Reversal(rule, by_id[rule.reverses]) for rule in found if rule.reverses]


def _weighed(records: Sequence[Record], sayings: Mapping[str, Sayings]) -> list[Rule]:
    said = [(one.memory, sayings.get(one.series or "") or Sayings(1, one.memory.occurred_at, False)) for one in records]
    said.sort(key=lambda one: (one[1].last_at, one[0].id), reverse=True)
    stances = [Stance.of(memory.content) for memory, _ in said[:_MOST_WEIGHED]]
    found = []
    for at, (memory, (times, last_at, is_reviewed)) in enumerate(said):
        reversed_ones = (
            earlier.id
            for (earlier, _), stance in zip(said[at + 1 : _MOST_WEIGHED], stances[at + 1 :], strict=True)
            if earlier.project == memory.project and stances[at].reverses(stance)
        )
        reverses = None if is_reviewed else next(reversed_ones, None)
        found.append(Rule(**structs.asdict(memory), times=times, last_said_at=last_at, reverses=reverses))
    return sorted(found, key=lambda rule: (rule.reverses is None, 0 if rule.reverses else -rule.times))
