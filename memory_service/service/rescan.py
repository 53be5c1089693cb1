"""Applying today's rules to what is stored. It goes a page at a time, so others can write, and a rerun finishes it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from memory_service.agents import machinery
from memory_service.agents.agent import Payload
from memory_service.agents.runs.results import without_other_output
from memory_service.capture import facts, tags
from memory_service.capture.redact import redact, redact_json, secrets_in, without_repeats
from memory_service.hooks import spool
from memory_service.protocol import jsontext
from memory_service.protocol.memories import Memory, checksum_of
from memory_service.protocol.rescan import RESCAN, Rescan, Rescanned, Rewritten, SecretFact
from memory_service.service.runtime import rules, spooled
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.store import reads
from memory_service.store import rescan as store
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.sql import Row

_EXAMPLES = 10
_EXAMPLE_CHARS = 200

# The columns that are rewritten, each with whether it holds JSON.
_OF_AN_OUTCOME = {"note": False}
_OF_A_FACT = {"source": False, "note": False, "verification": True, "earlier_verifications": True}
_OF_AN_EDIT = {"before": False, "after": False}
_OF_WHAT_WAS_TOLD = {"text": False}
_OF_A_QUERY = {"query": False, "filters": True}
_OF_AN_EVENT = ("content", "metadata", "ends")


@serves(RESCAN)
async def rescan(service: Service, caller: Caller, request: Rescan) -> Rescanned:
    report = Rescanned(applied=request.apply)
    scopes = [Scope(*one) for one in (await service.projects.readable(caller, request.project)).items()]
    for scope in scopes:
        # First, as rewriting a record takes the entries that repeat it.
        await _notes(service, scope, store.TOLD, _OF_WHAT_WAS_TOLD, report)
        await _records(service, scope, report)
        await _notes(service, scope, store.OUTCOMES, _OF_AN_OUTCOME, report)
        await _notes(service, scope, store.FACTS, _OF_A_FACT, report)
        await _notes(service, scope, store.EDITS, _OF_AN_EDIT, report)
    is_whole_workspace = not request.project and caller.projects is None
    await _queries(service, caller.workspace, None if is_whole_workspace else scopes, report)
    await asyncio.to_thread(_spool, service, caller, request, report)
    return report


def _spool(service: Service, caller: Caller, request: Rescan, report: Rescanned) -> None:
    def cleaned(event: Payload, _: str | None) -> Payload:
        if not spooled.is_within(caller, event, request.project):
            return event
        after = event | {name: redact_json(event[name])[0] for name in _OF_AN_EVENT if name in event}
        if not service.settings.keep_output and (memory := spooled.memory_of(after)):
            after["content"] = _without_output(structs.replace(memory, content=after["content"]))
        report.notes += after != event
        return after if report.applied else event

    spool.edit(str(service.settings.home), cleaned)


async def _records(service: Service, scope: Scope, report: Rescanned) -> None:
    def changed(records: Sequence[Record]) -> list[tuple[Record, Record]]:
        pairs = ((one, _cleaned(one, keep_output=service.settings.keep_output)) for one in records)
        return [(before, after) for before, after in pairs if after != before]

    last = store.FIRST_ID
    while True:
        async with service.database.connection() as connection:
            if not (page := await store.records_after(connection, scope, last)):
                return
        last, changes = page[-1].memory.id, await asyncio.to_thread(changed, page)
        if changes and report.applied:
            async with service.projects.writing(scope) as connection:
                # As they are under the lock: somebody may have corrected or forgotten one meanwhile.
                held = await reads.by_id(connection, scope, [before.memory.id for before, _ in changes])
                for before, after in await asyncio.to_thread(changed, list(held.values())):
                    await store.rewrite(connection, scope, before, await rules.analysed_in_thread(after))
        report.scanned += len(page)
        report.records += len(changes)
        for _, after in changes[: _EXAMPLES - len(report.examples)]:
            report.examples.append(Rewritten(after.memory.id, scope.project, after.memory.content[:_EXAMPLE_CHARS]))


async def _notes(
    service: Service, scope: Scope, table: store.Table, columns: dict[str, bool], report: Rescanned
) -> None:
    page: list[Row] = []
    while True:
        async with service.projects.writing(scope) as connection:
            if not (page := await store.rows_after(connection, scope, table, page[-1] if page else None)):
                return
            changes = await asyncio.to_thread(_changed_rows, page, columns)
            for row, texts in changes if report.applied else ():
                await store.set_texts(connection, scope, table, row, texts)
        report.notes += len(changes)
        if table is store.FACTS:
            named = (SecretFact(scope.project, key) for key in await asyncio.to_thread(_keys_with_secrets, page))
            report.facts += [fact for fact in named if fact not in report.facts[-1:]]


async def _queries(service: Service, workspace: str, only: Sequence[Scope] | None, report: Rescanned) -> None:
    page: list[Row] = []
    async with service.database.connection() as connection:
        while page := await store.queries_after(connection, workspace, only, page[-1] if page else None):
            changes = await asyncio.to_thread(_changed_rows, page, _OF_A_QUERY)
            for row, texts in changes if report.applied else ():
                await store.set_query(connection, row, texts)
            report.queries += len(changes)


def _cleaned(record: Record, *, keep_output: bool) -> Record:
    memory, tie, outcomes = record.memory, record.tie, record.memory.outcomes
    content = redact(memory.content if keep_output else _without_output(memory))[0]
    if outcomes:
        outcomes = structs.replace(
            outcomes, latest=[structs.replace(one, note=_text(one.note)) for one in outcomes.latest]
        )
    memory = structs.replace(
        memory,
        content=content,
        checksum=checksum_of(content),
        metadata=redact_json(memory.metadata)[0],
        tags=_tags(memory.tags),
        source=_text(memory.source),
        thought_type=_text(memory.thought_type),
        outcomes=outcomes,
    )
    return replace(record, memory=memory, tie=replace(tie, prompt=_text(tie.prompt), request=_text(tie.request)))


def _without_output(memory: Memory) -> str:
    """Only of what hooks and transcripts gave. What a caller captured as an event is theirs."""
    if not (memory.source or "").startswith(("hook:", "transcript:")):
        return memory.content
    if memory.thought_type == "result" and "outcome" in memory.metadata:
        content = without_other_output(memory.content)
    elif memory.thought_type == "event":
        content = machinery.without_output(memory.content, is_call="call_id" in memory.metadata)
    else:
        return memory.content
    command, newline, said = content.partition("\n")
    return command + newline + without_repeats(said, secrets_in(command))


def _tags(given: list[str]) -> list[str]:
    cleaned = [tag if tags.is_canonical(tag) else redact(tag)[0] for tag in given]
    return given if cleaned == given else sorted(set(cleaned))


def _changed_rows(rows: Sequence[Row], columns: dict[str, bool]) -> list[tuple[Row, list[str | None]]]:
    cleaned = ((row, [(_json if is_json else _text)(row[name]) for name, is_json in columns.items()]) for row in rows)
    return [(row, texts) for row, texts in cleaned if texts != [row[name] for name in columns]]


def _keys_with_secrets(versions: Sequence[Row]) -> list[str]:
    keys = (row["key"] for row in versions if facts.redacted_value(row["key"], jsontext.decode(row["value"]))[1])
    return list(dict.fromkeys(keys))


def _text(text: str | None) -> str | None:
    return text and redact(text)[0]


def _json(text: str | None) -> str | None:
    value, secrets = redact_json(jsontext.decode(text or "null"))
    return jsontext.encode(value).decode() if secrets else text
