"""Replies as short text for a model.

Whatever was stored goes inside the context wrapper: it is marked as data there, and capture will not learn it again.
"""

import re
from collections.abc import Iterable
from datetime import datetime

import msgspec

from memory_service.mcp.requests import ToolRead
from memory_service.protocol import jsontext
from memory_service.protocol.audit import Suspect, Suspects, pattern_of
from memory_service.protocol.context import Context
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.facts import Fact, FactList, FactPage, RetractFact
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Corrected, Forgotten, History, Memory, MemoryId, Receipt, author_of
from memory_service.protocol.recall import Hit, MemoryPage, SearchReply
from memory_service.protocol.rules import Rule, Rules
from memory_service.protocol.sessions import GetTurns, Session, SessionPage, Timeline, Turns, role_of
from memory_service.recall.cues import role_in_conversation
from memory_service.recall.packing import inert, wrapped

READ_CHARS = 20_000

_PASSAGE_CHARS = 1_500
_LISTED_CHARS = 400
_MOST_CHANGES = 20
_NEXT_STEPS = {
    "memory_not_found": "Take ids from memory_search or memory_recent.",
    "not_a_rule": "Here that is memory_forget.",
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


def forgotten(asked: MemoryId, reply: Forgotten | None) -> str:
    text = f"Deleted {asked.id} for good."
    if reply and reply.still_hidden:
        return (
            f"{text} Its earlier versions ({len(reply.still_hidden)}) stay stored and hidden. "
            f"To delete them too, forget {reply.still_hidden[0]} with earlier_versions."
        )
    return f"{text} Its earlier versions ({len(reply.also_forgotten)}) are deleted too." if reply else text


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


def sessions(_: object, reply: SessionPage) -> str:
    return _lines(
        _recalled(map(_session, reply.results)) or "There are no such sessions.", _more(reply.next_cursor, reply.total)
    )


def timeline(_: object, reply: Timeline) -> str:
    share = READ_CHARS // max(len(reply.results) + sum(bool(step.told) for step in reply.results), 1)
    entries = []
    for step in reply.results:
        if step.prompt:
            entries.append(f"prompt\n{_cut(step.prompt, share)}")
        about = ", ".join(filter(None, [step.role, step.result, _when(step.occurred_at)]))
        entries.append(f"[{step.id}] {about}\n{_cut(step.content, share)}")
        if step.told:
            told = _lines(*(entry or "(forgotten since)" for entry in step.told))
            entries.append(f"told to the agent\n{_cut(told, max(share, _PASSAGE_CHARS))}")
    return _lines(_recalled(entries) or "It has only tool calls and events.", _more(reply.next_cursor))


def history(_: object, reply: History) -> str:
    changes = [(one.replaced_at, f"{one.replaced_by} moved it from {one.kind}, {one.tier}") for one in reply.placements]
    for edit in reply.edits:
        before, after = (_cut(text or "(none)", _LISTED_CHARS) for text in (edit.before, edit.after))
        changes.append((edit.edited_at, f"{edit.edited_by} changed its {edit.field}\nFrom: {before}\nTo: {after}"))
    latest = sorted(changes, reverse=True)[:_MOST_CHANGES]
    return _lines(
        _recalled(f"{_when(at)}, {change}" for at, change in latest) or "It has never been changed.",
        f"{len(changes) - len(latest)} earlier changes are left out." * (len(changes) > len(latest)),
        f"Revision {reply.revision}.",
    )


def turns(asked: GetTurns, reply: Turns) -> str:
    """The record that was asked for comes as whole as it came, and the others share `READ_CHARS`."""
    share = READ_CHARS // sum(len(turn.records) for turn in reply.turns)
    entries = []
    for turn in reply.turns:
        if turn.prompt and turn.records[0].kind is not Kind.USER_PROMPT:
            entries.append(f"prompt\n{turn.prompt}")
        for one in turn.records:
            text = one.content if one.id == asked.id else _cut(one.content, share)
            cut = ", excerpt" if text != one.content or one.content_truncated is True else ""
            entries.append(f"[{one.id}] {role_of(one)}, {_when(one.occurred_at)}{cut}\n{text}")
    sides = {"earlier": reply.earlier, "later": reply.later}
    return _lines(
        _recalled(entries), *(f"For {side} turns, call again with id={key}" for side, key in sides.items() if key)
    )


def rules(_: object, reply: Rules) -> str:
    more = f"There are {reply.total} in all; `offset` shows more." if reply.more else ""
    return _lines(_recalled(map(_rule, reply.results)) or "There are no rules.", more)


def dropped(asked: MemoryId, _: None) -> str:
    return f"Dropped {asked.id} for good."


def suspects(_: object, reply: Suspects) -> str:
    pairs = [f"{_rule(one.later)}\n{_rule(one.earlier)}" for one in reply.reversals]
    found = _recalled([*pairs, *map(_suspect, reply.results)])
    return _lines(found or "Nothing waits for review.", _more(reply.next_cursor, reply.total))


def kept(_: object, reply: Corrected) -> str:
    return _lines(f"Kept as the rule {reply.id} in project {reply.project}.", *_remarks(reply))


def dismissed(asked: MemoryId, _: object) -> str:
    return f"Dismissed {asked.id}."


def fact(_: object, reply: Fact) -> str:
    details = {"Note": reply.note, "Evidence": ", ".join(map(str, reply.evidence))}
    known = (f"{name}: {value}" for name, value in details.items() if value)
    return _recalled([_lines(f"{reply.key} = {_json(reply.value)}", _standing(reply), *known)])


def fact_set(_: object, reply: Fact) -> str:
    return _lines(f"{reply.key} is at version {reply.version} in project {reply.project}.", *_remarks(reply))


def fact_list(_: object, reply: FactList) -> str:
    found = _recalled(f"{one.key} = {_cut(_json(one.value), _LISTED_CHARS)}\n{_standing(one)}" for one in reply.results)
    return _lines(found or "There are no such facts.", _more(reply.next_cursor, reply.total))


def fact_history(_: object, reply: FactPage) -> str:
    found = _recalled(f"{_cut(_json(one.value), _PASSAGE_CHARS)}\n{_standing(one)}" for one in reply.results)
    return _lines(found or "This key has never had a value.", _more(reply.next_cursor))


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


def _rule(rule: Rule) -> str:
    remarks = (
        rule.thought_type,
        _when(rule.last_said_at),
        rule.times > 1 and f"said {rule.times} times",
        rule.reverses and f"seems to reverse {rule.reverses}",
    )
    return f"[{rule.id}] {', '.join(remark for remark in remarks if remark)}\n{rule.content}"


def _suspect(suspect: Suspect) -> str:
    passage = suspect.passage or suspect.content
    marked = re.sub(pattern_of(suspect.words), r"**\g<0>**", _cut(passage, _LISTED_CHARS))
    around = f"In: {_cut(suspect.content, _LISTED_CHARS)}" if passage != suspect.content else ""
    return _lines(f"[{suspect.id}] {_when(suspect.occurred_at)}, {suspect.why}", marked, around)


def _session(session: Session) -> str:
    about = (
        f"session {session.session_id}",
        f"{_when(session.started_at)} to {_when(session.ended_at)}",
        f"project {session.project}",
        session.agent_id,
        session.branch and f"on {session.branch}",
        f"{session.failures} failed" if session.failures else None,
    )
    return _lines(
        f"[{session.last_id}] {', '.join(filter(None, about))}",
        f"Asked: {session.title}" if session.title else "",
        f"Ended: {session.ending or 'no answer to show'}",
    )


def _heading(memory: Memory) -> str:
    remarks = (
        memory.kind,
        memory.tier,
        memory.noise and "noise",
        _when(memory.occurred_at),
        f"project {memory.project}",
        (author := author_of(memory)) and f"by {author}",
        (role := role_in_conversation(memory)) and f"said by {role}",
        memory.branch and f"on {memory.branch}",
        memory.superseded_by and f"superseded by {memory.superseded_by}",
        _tally(memory),
        isinstance(memory, Hit) and memory.copies > 1 and f"{memory.copies:,} copies",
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
        *(f"earlier by {name}" for name in dict.fromkeys(one.principal for one in fact.earlier_verifications)),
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


def _more(cursor: str | None, total: int | None = None) -> str:
    amount = "is more" if total is None else f"are {total:,} in all"
    return f"There {amount}: call again with cursor={cursor}" if cursor else ""


def _cut(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars]}…"


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}Z"


def _json(value: object) -> str:
    return msgspec.json.format(jsontext.encode(value), indent=0).decode()


def _lines(*lines: str) -> str:
    return "\n".join(line for line in lines if line)
