"""Replies as short text for a model.

Whatever was stored goes inside the context wrapper: it is marked as data there, and capture will not learn it again.
"""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from memory_service.mcp.requests import ToolRead
from memory_service.protocol import jsontext
from memory_service.protocol.context import Context
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.facts import Fact, FactPage, RetractFact
from memory_service.protocol.memories import Corrected, Memory, MemoryId, Receipt
from memory_service.protocol.recall import Hit, MemoryPage, SearchReply
from memory_service.recall.packing import inert, wrapped

READ_CHARS = 20_000

_PASSAGE_CHARS = 1_500
_LISTED_CHARS = 400
_NEXT_STEPS = {
    "memory_not_found": "Take ids from memory_search or memory_recent.",
    "fact_not_found": "memory_fact_list shows the keys.",
    "fact_record": "Here those are memory_fact_set and memory_fact_retract.",
}


def receipt(_: object, reply: Receipt) -> str:
    verb = "Stored" if reply.status == "stored" else "Already stored"
    return _lines(f"{verb} {_placed(reply.memory)}", *_remarks(reply))


def corrected(_: object, reply: Corrected) -> str:
    return _lines(f"Changed {_placed(reply)}", f"Tags: {', '.join(reply.tags)}", *_remarks(reply))


def outcome(_: object, reply: Corrected) -> str:
    return _lines(f"Recorded for {_placed(reply)}", f"So far: {_tally(reply)}.", *_remarks(reply))


def forgotten(asked: MemoryId, _: None) -> str:
    return f"Deleted {asked.id} for good."


def search(_: object, reply: SearchReply) -> str:
    found = _recalled(_entry(hit, hit.passage, _PASSAGE_CHARS) for hit in reply.results)
    return _lines(found or "Nothing matches.", _withheld(reply.withheld), *_remarks(reply))


def recent(_: object, reply: MemoryPage) -> str:
    found = _recalled(_entry(memory, memory.content, _LISTED_CHARS) for memory in reply.results)
    return _lines(found or "Nothing is stored under these filters.", _more(reply.next_cursor))


def context(_: object, reply: Context) -> str:
    omitted = f"{reply.omitted} more left out; raise `depth` or the caps, or narrow it." if reply.omitted else ""
    return _lines(reply.text or "Nothing to recall.", omitted, _withheld(reply.withheld), *_remarks(reply))


def memory(asked: ToolRead, reply: Memory) -> str:
    size, stop = len(reply.content), asked.offset + READ_CHARS
    if asked.offset >= size:
        raise invalid("offset", f"is past the end; the content has {size} characters")
    details = {
        "Placed because": reply.placement.reason,
        "Tags": ", ".join(reply.tags),
        "Written by": f"{reply.agent_id}, for {reply.principal}",
        "Session": reply.session_id,
        "Source": reply.source,
        "Metadata": reply.metadata and _json(reply.metadata),
    }
    reports = reply.outcomes.latest if reply.outcomes else []
    about = _lines(
        _heading(reply),
        *(f"{name}: {value}" for name, value in details.items() if value),
        *(f"Outcome on {one.at.date()}: {one.result}. {_cut(one.note or '', _LISTED_CHARS)}" for one in reports),
    )
    rest = f"{size - stop} more characters: call again with offset={stop}." if stop < size else ""
    return _lines(_recalled([f"{about}\n\n{reply.content[asked.offset : stop]}"]), rest)


def fact(_: object, reply: Fact) -> str:
    details = {"Note": reply.note, "Evidence": ", ".join(map(str, reply.evidence))}
    known = (f"{name}: {value}" for name, value in details.items() if value)
    return _recalled([_lines(f"{reply.key} = {_json(reply.value)}", _standing(reply), *known)])


def fact_set(_: object, reply: Fact) -> str:
    return _lines(f"{reply.key} is at version {reply.version} in project {reply.project}.", *_remarks(reply))


def fact_list(_: object, reply: FactPage) -> str:
    found = _recalled(f"{one.key} = {_cut(_json(one.value), _LISTED_CHARS)}\n{_standing(one)}" for one in reply.results)
    return _lines(found or "There are no such facts.", _more(reply.next_cursor))


def fact_retracted(asked: RetractFact, _: None) -> str:
    return "Deleted the fact and its history." if asked.purge else "Retracted the fact; its history is kept."


def refusal(error: ServiceError) -> str:
    unsaid = [name for name in error.suggestions or () if name not in error.detail]
    return _lines(
        f"{error.code}: {error.detail}",
        f"Did you mean: {', '.join(unsaid)}?" if unsaid else "",
        f"Try again in {error.retry_after} s." if error.retry_after else "",
        _NEXT_STEPS.get(error.code, ""),
    )


def _recalled(entries: Iterable[str]) -> str:
    return wrapped([inert(entry) for entry in entries])


def _entry(memory: Memory, text: str, chars: int) -> str:
    shown = _cut(text.strip(), chars)
    parts = memory.explain if isinstance(memory, Hit) else None
    return _lines(
        _heading(memory) + (", excerpt" if shown != memory.content.strip() else ""),
        shown,
        f"Score: {_json(parts)}" if parts else "",
    )


def _heading(memory: Memory) -> str:
    remarks = (
        memory.kind,
        memory.tier,
        memory.noise and "noise",
        _when(memory.occurred_at),
        f"project {memory.project}",
        memory.branch and f"on {memory.branch}",
        memory.superseded_by and f"superseded by {memory.superseded_by}",
        _tally(memory),
    )
    return f"[{memory.id}] {', '.join(remark for remark in remarks if remark)}"


def _placed(memory: Memory) -> str:
    place = f"{memory.kind}, {memory.tier}, because {memory.placement.reason}"
    hidden = " It is noise, which ordinary recall leaves out; memory_correct changes that." if memory.noise else ""
    return f"{memory.id} in project {memory.project}: {place}.{hidden}"


def _standing(fact: Fact) -> str:
    remarks = (
        f"version {fact.version}",
        f"verified by {fact.verification.principal}" if fact.verification else "unverified",
        fact.stale and "stale",
        f"set {_when(fact.valid_from)} by {fact.principal}",
        fact.valid_to and f"ended {_when(fact.valid_to)}",
    )
    return ", ".join(remark for remark in remarks if remark)


def _remarks(reply: Receipt | Corrected | SearchReply | Context | Fact) -> Iterable[str]:
    for warning in reply.warnings or ():
        yield f"Warning ({warning.code}): {warning.message}"
    if isinstance(reply, Receipt | Corrected) and reply.removed_tags:
        yield f"Removed tags that contradict the record's fields: {', '.join(reply.removed_tags)}"


def _tally(memory: Memory) -> str:
    return f"{memory.outcomes.successes} success, {memory.outcomes.failures} failure" if memory.outcomes else ""


def _withheld(count: int) -> str:
    return f"About {count} prompts or hook events match too; include_noise=true shows them." if count else ""


def _more(cursor: str | None) -> str:
    return f"There is more: call again with cursor={cursor}" if cursor else ""


def _cut(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars]}…"


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}Z"


def _json(value: object) -> str:
    return msgspec.json.format(jsontext.encode(value), indent=0).decode()


def _lines(*lines: str) -> str:
    return "\n".join(line for line in lines if line)
