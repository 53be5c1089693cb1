"""Which records are their user's own, unless the caller says otherwise."""

import re

from memory_service.capture.rules.wording import words_in
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory

_RECORDED = ("hook:", "transcript:")
FOR_THE_TEAM = ("result", "commit", "pull_request")
_OF_THE_PROJECT = ("decision", "convention", "lesson", "reference")
_PREFERENCE_CHARS = 300  # a longer note is about more than that
_OPENING_CHARS = len("From now on, always ")
# Beside the wordings that `cues.toml` has for a liking.
_OF_ONE_PERSON = re.compile(
    r"""(?ix) \b(?: (?:answer|address|call|ask|tell|show|give|remind|(?:reply|respond|talk|speak|write)\ to)\ me
    | i\ (?:like|dislike) | user\ (?:prefers|likes|dislikes|hates|wants) )\b"""
)


def is_personal(memory: Memory) -> bool:
    """A person's prompts, the answers to them, their agent's tool calls, and their preferences."""
    thought_type = (memory.thought_type or "").lower()
    if is_recorded(memory.source):
        return thought_type not in FOR_THE_TEAM
    if "ingest" in memory.metadata:  # a document is the project's, whatever it says
        return False
    is_of_a_turn = thought_type in ("handoff", "plan") or memory.kind is Kind.HOOK_EVENT
    return memory.kind is Kind.USER_PROMPT or _is_a_preference(memory) or (is_of_a_turn and bool(memory.session_id))


def _is_a_preference(memory: Memory) -> bool:
    """By its type, or if that says nothing, by its tags and its words."""
    thought_type = (memory.thought_type or "").lower()
    if "preference" in thought_type:
        return True
    is_a_note = memory.kind is Kind.DURABLE_MEMORY and not is_recorded(memory.source)
    if not is_a_note or thought_type in _OF_THE_PROJECT:
        return False
    return not {"preference", "preferences"}.isdisjoint(memory.tags) or _opens_with_a_liking(memory.content)


def _opens_with_a_liking(text: str) -> bool:
    """Further on, or after a speaker's name, a liking is told of and not asked for."""
    if len(text) > _PREFERENCE_CHARS:
        return False
    likings = [word.start for word in words_in(text) if word.cue == "liking"]
    likings += [found.start() for found in _OF_ONE_PERSON.finditer(text)]
    return any(start <= _OPENING_CHARS and ":" not in text[:start] for start in likings)


def is_recorded(source: str | None) -> bool:
    """By hooks, or from a transcript."""
    return (source or "").startswith(_RECORDED)


def goes_with_its_session(memory: Memory) -> bool:
    """When a session is shared or taken back. A rule stays its user's, and a run the team's."""
    return is_personal(memory) and (memory.thought_type or "").lower() != "convention" and not _is_a_preference(memory)
