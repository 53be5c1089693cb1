"""Tying answers to their turns, under the project's lock, in whatever order a session's records arrive."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

from msgspec import structs

from memory_service.protocol import jsontext, limits
from memory_service.protocol.kinds import Basis, Kind, Tier, layer_of
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Memory, Placement, checksum_of
from memory_service.recall.turns import (
    CHANGES,
    TIED,
    Part,
    Step,
    changes_text,
    files_in,
    part_in_session,
    retied,
    twin_id,
)
from memory_service.service.runtime import clock, rules
from memory_service.service.runtime.projects import existing
from memory_service.store import links, memories, passages, reads, turns
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection

_CHANGES_PLACEMENT = Placement(Basis.THOUGHT_TYPE, "its turn changed files, and ended in a short answer")


def is_tied(memory: Memory) -> bool:
    return part_in_session(memory) in TIED


async def tie_arrivals(connection: Connection, scope: Scope, arrivals: Sequence[Memory]) -> dict[UUID, Memory]:
    """For records that have just been stored. Returns the answers that changed.

    An answer is also found by the words of its turn, so its own are indexed only here, once it is tied.
    """
    parts = [(memory.session_id, memory) for memory in arrivals if memory.session_id and part_in_session(memory)]
    since = {
        session: memory.occurred_at
        for session, memory in sorted(parts, key=lambda part: part[1].occurred_at, reverse=True)
    }
    changed: dict[UUID, Memory] = {}
    for session in await turns.answered_since(connection, scope, since):
        new = {memory.id: turns.author_of(memory) for its_session, memory in parts if its_session == session}
        for author in set(new.values()):
            changed |= await _tie(
                connection, scope, await turns.steps(connection, scope, session, author, since[session]), new
            )
    for answer in (await reads.by_id(connection, scope, [one.id for one in arrivals if is_tied(one)])).values():
        await memories.set_analysis(connection, scope.id, await rules.analysed_in_thread(answer))
    return changed


async def tie_session(connection: Connection, scope: Scope, session: str) -> None:
    """Tie the answers that have no prompt yet."""
    for author in await turns.authors(connection, scope, session):
        await _tie(connection, scope, await turns.steps(connection, scope, session, author, turns.BEGINNING), ())


async def _tie(connection: Connection, scope: Scope, steps: list[Step], new: Collection[UUID]) -> dict[UUID, Memory]:
    changed = {}
    for _, step in retied(steps, new):
        before = await existing(connection, scope, step.id)
        if step.part is Part.SHORT_ANSWER:
            await _add_changes(connection, scope, before.memory, step)
        else:
            after = replace(before, memory=_with_files(before.memory, step.files), tie=step.tie)
            await _store(connection, scope, before, after, is_indexed=step.id not in new)
            changed[step.id] = after.memory
    return changed


async def remove_copies(connection: Connection, scope: Scope, forgotten: Sequence[Memory]) -> None:
    """Before records are forgotten: a prompt leaves its answers, and a short answer the record of its changes."""
    ids = {memory.id for memory in forgotten}
    sessions = {memory.session_id for memory in forgotten if memory.session_id}
    if not sessions:
        return
    twins = {twin_id(memory.id) for memory in forgotten if memory.metadata.get("ends_turn")}
    holders = {*await turns.holding_copies(connection, scope, sessions, ids), *twins} - ids
    for before in (await reads.by_id(connection, scope, list(holders))).values():
        memory = before.memory
        if memory.id in twins and memory.thought_type == CHANGES:
            memory = _with_content(memory, memory.content.partition("\n")[0])
        await _store(connection, scope, before, replace(before, memory=memory, tie=before.tie.without(ids)))


async def remove_private_copies(connection: Connection, scope: Scope, changed: Sequence[Memory]) -> None:
    """After records were shared or taken back: a shared answer keeps no copy of a prompt that is not shared."""
    private = [memory for memory in changed if memory.user_id and memory.session_id]
    sessions, ids = {memory.session_id or "" for memory in private}, [memory.id for memory in private]
    holders = [
        *await turns.holding_copies(connection, scope, sessions, ids),
        *(one.id for one in changed if is_tied(one)),
    ]
    for answer in (await reads.by_id(connection, scope, holders)).values():
        copied = [one for one in (answer.tie.prompt_id, answer.tie.request_id) if one]
        if copied and answer.memory.user_id is None:
            kept = [
                key for key, one in (await reads.by_id(connection, scope, copied, 0)).items() if not one.memory.user_id
            ]
            await _store(connection, scope, answer, replace(answer, tie=answer.tie.without({*copied} - {*kept})))


async def _store(
    connection: Connection, scope: Scope, before: Record, after: Record, *, is_indexed: bool = True
) -> None:
    memory_id = after.memory.id
    await turns.set_tie(connection, scope, after)
    if after.memory.content != before.memory.content:
        await memories.rewrite(connection, scope, await rules.analysed_in_thread(after))
    elif is_indexed and rules.reads_differently(before, after):
        await memories.set_analysis(connection, scope.id, await rules.analysed_in_thread(after))
    if after.prompt != before.prompt:
        await passages.requeue(connection, scope.id, after.memory)
    if after.tie.prompt_id != before.tie.prompt_id:
        if before.tie.prompt_id:
            await links.remove(connection, scope, memory_id, before.tie.prompt_id, Relation.DERIVED_FROM)
        await _link(connection, scope, after)


async def _link(connection: Connection, scope: Scope, answer: Record) -> None:
    """The prompt may have been pruned, and its copy have come from an earlier answer to it."""
    if (prompt := answer.tie.prompt_id) and await reads.by_id(connection, scope, [prompt], 0):
        await links.add(connection, scope, answer.memory.id, prompt, Relation.DERIVED_FROM, clock.now())


async def _add_changes(connection: Connection, scope: Scope, short_answer: Memory, step: Step) -> None:
    memory = structs.replace(
        _with_content(short_answer, changes_text(step.files, short_answer.content)),
        id=twin_id(short_answer.id),
        kind=Kind.EXECUTION_FACT,
        tier=Tier.WARM,
        layer=layer_of(Tier.WARM),
        noise=False,
        placement=_CHANGES_PLACEMENT,
        thought_type=CHANGES,
        metadata={"files": list(step.files)},
        superseded_by=None,
        outcomes=None,
    )
    record = Record(memory, tie=step.tie)
    await memories.insert(connection, scope, [await rules.analysed_in_thread(record)])
    await _link(connection, scope, record)


def _with_files(memory: Memory, files: tuple[str, ...]) -> Memory:
    """A caller's own `files` that is no list of paths stays as it is, and so does metadata that has no room."""
    had = files_in(memory.metadata)
    if files == had or memory.metadata.get("files", []) != list(had):
        return memory
    if memory.thought_type == CHANGES and files and memory.content.partition("\n")[0] == changes_text(had):
        memory = _with_content(memory, changes_text(files, memory.content.partition("\n")[2]))
    others = {name: value for name, value in memory.metadata.items() if name != "files"}
    metadata = others | {"files": list(files)} if files else others
    fits = len(jsontext.encode(metadata)) <= limits.METADATA_BYTES
    return structs.replace(memory, metadata=metadata) if fits else memory


def _with_content(memory: Memory, content: str) -> Memory:
    return structs.replace(memory, content=content, checksum=checksum_of(content))
