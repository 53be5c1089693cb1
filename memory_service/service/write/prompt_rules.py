"""Keeping the rules that prompts state, under the project's lock, in whatever order the prompts arrive."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from msgspec import structs

from memory_service.capture.rules import quotes
from memory_service.capture.rules.stances import Stance
from memory_service.capture.tombstones import of_id, of_rule
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Memory
from memory_service.protocol.rules import is_a_rule
from memory_service.service.runtime import clock, threads
from memory_service.service.runtime.projects import Projects, existing
from memory_service.service.runtime.rules import analysed_in_thread
from memory_service.service.write import changes
from memory_service.store import links, memories, reads, rules, tombstones
from memory_service.store.records import Record
from memory_service.store.scopes import SHARED, Scope
from memory_service.store.sql import Connection

_MOST_COMPARED = 300
_PROMPTS_TOGETHER = 50


async def take_from(connection: Connection, scope: Scope, records: Iterable[Memory]) -> None:
    """From those of the records that are prompts. Doing it again changes nothing."""
    prompts = list(filter(quotes.was_typed_to_an_agent, records))
    chars = sum(len(prompt.content) for prompt in prompts)
    for prompt, taken in await threads.by_size(chars, lambda: [(one, quotes.taken_from(one)) for one in prompts]):
        if not taken or await reads.by_id(connection, scope, [quotes.rule_id(prompt.id)], 0):
            continue
        deleted, wordings = of_id(quotes.rule_id(prompt.id)), [of_rule(prompt, one.sentence.text) for one in taken]
        dropped = await tombstones.among(connection, scope, [deleted, *wordings])
        wanted = [one for one, wording in zip(taken, wordings, strict=True) if wording not in dropped]
        if wanted and deleted not in dropped:
            await keep(connection, scope, quotes.quoted(prompt, wanted), prompt.id)


async def take_from_older_prompts(projects: Projects, scope: Scope) -> None:
    after: UUID | None = UUID(int=0)
    while after is not None:
        async with projects.writing(scope) as connection:
            ids = await rules.prompts_after(connection, scope, after, _PROMPTS_TOGETHER)
            await take_from(
                connection, scope, (one.memory for one in (await reads.by_id(connection, scope, ids)).values())
            )
            if not ids:
                await rules.mark_as_taken(connection, scope)
        after = ids[-1] if ids else None


async def keep(connection: Connection, scope: Scope, rule: Memory, prompt_id: UUID) -> Memory:
    rule, scope = structs.replace(rule, created_at=clock.now()), scope._replace(users=None)
    repeated = await _repeated_by(connection, scope, rule)
    record = Record(rule, series=(repeated and repeated.series) or f"rule:{rule.id}")
    await memories.insert(connection, scope, [await analysed_in_thread(record)])
    await links.add(connection, scope, rule.id, prompt_id, Relation.DERIVED_FROM, clock.now())
    return (await _join(connection, scope, record, repeated) if repeated else record).memory


async def withdraw(connection: Connection, scope: Scope, forgotten: Sequence[Memory]) -> list[Memory]:
    """Before prompts are forgotten: delete their rules, and return those. What was also said elsewhere stays."""
    found = await reads.by_id(connection, scope, [quotes.rule_id(memory.id) for memory in forgotten])
    leaving = [record for record in found.values() if is_a_rule(record.memory)]
    for stale in leaving:
        rule = (await existing(connection, scope, stale.memory.id)).memory
        hidden = await links.superseded_by(connection, scope, [rule.id])
        await changes.close_chain(connection, scope, rule, or_current=True)
        await memories.delete(connection, scope, rule.id)
        for memory_id in hidden:
            record = await existing(connection, scope, memory_id)
            if not record.memory.superseded_by and (other := await _repeated_by(connection, scope, record.memory)):
                await _join(connection, scope, record, other)
    return [record.memory for record in leaving]


async def sayings_of(connection: Connection, scope: Scope, rule: Record) -> list[Memory]:
    """The rule itself, and every other time that it was said."""
    ids = dict.fromkeys([rule.memory.id, *await rules.of_series(connection, scope, rule.series)])
    return [record.memory for record in (await reads.by_id(connection, scope, list(ids))).values()]


async def _repeated_by(connection: Connection, scope: Scope, rule: Memory) -> Record | None:
    ids = await rules.current(connection, scope, rule.user_id or SHARED, _MOST_COMPARED)
    others = await reads.by_id(connection, scope, [one for one in ids if one != rule.id])
    stance = Stance.of(rule.content)
    return next((one for one in others.values() if stance.repeats(Stance.of(one.memory.content))), None)


async def _join(connection: Connection, scope: Scope, new: Record, repeated: Record) -> Record:
    """The one that says more stands for both, and of two that say the same, the later."""

    def fullness(record: Record) -> tuple[object, ...]:
        return Stance.of(record.memory.content).size, record.memory.occurred_at, record.memory.id

    if fullness(new) < fullness(repeated):
        return await changes.attach(connection, scope, new, to=repeated.memory.id)
    await changes.attach(connection, scope, repeated, to=new.memory.id)
    return new
