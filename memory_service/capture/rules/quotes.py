"""Which sentences are taken from a prompt, and the record that keeps them."""

import re
from collections.abc import Sequence
from uuid import UUID

from msgspec import structs

from memory_service.capture.corrections import placed
from memory_service.capture.rules.judge import Judged, judge
from memory_service.capture.rules.stances import is_a_subject
from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.memories import Memory, Placement, checksum_of, user_of
from memory_service.protocol.rules import QUOTED, REWORDED, RULE_CHARS

_SURE_OF_A_RULE = 0.5
_SURE_WITHOUT_A_FIRM_WORD = 0.8  # a plain statement describes a fault as often as a custom
_LIKELY_A_RULE, _SURE_OF_WORTH = 0.22, 0.8
_FEWEST_SUBJECTS_BESIDE_A_POINTER = 3  # "never do that" means nothing in another session
_FIRM = {"lasting", "always", "never", "must_not", "reminder", "liking", "aim", "every", "we"}
_NEVER_IN_A_RULE = {"for_now", "hearsay"}
_IN_DOUBT = {"hedge", "narration", "trouble", "plea"}
_NO_STATEMENT = re.compile(r"[?？][!.)]*$|[:：]$|[吗嗎呢]\W*$|^¿|#todo\b|^\[[ x]\]", re.IGNORECASE)
_ROUTES_OF_AGENTS = ("hook:", "transcript:")
_WHY = {
    "lasting": "it is meant to last",
    "always": "it says what always holds",
    "never": "it says what never to do",
    "must_not": "it says what not to do",
    "reminder": "it asks to be remembered",
    "liking": "it states a preference",
    "must": "it says how things should be",
    "aim": "it says what they want",
    "instead": "it puts one way before another",
}


def rule_id(prompt_id: UUID) -> UUID:
    """A prompt has at most one rule, and this is its id, which sorts just after the prompt's."""
    return UUID(int=(prompt_id.int + 2**32) % 2**128)


def was_typed_to_an_agent(memory: Memory) -> bool:
    """An application's messages are its own, and so is a prompt that somebody has placed by hand."""
    is_a_prompt = memory.kind is Kind.USER_PROMPT and memory.noise and memory.placement.basis is not Basis.CORRECTION
    return is_a_prompt and (memory.source or "").startswith(_ROUTES_OF_AGENTS)


def taken_from(prompt: Memory) -> list[Judged]:
    return surest(judge(prompt.content)) if was_typed_to_an_agent(prompt) else []


def surest(sentences: Sequence[Judged]) -> list[Judged]:
    """The rules among them, as many as one record holds, in the order in which they were typed."""
    taken, room = [], RULE_CHARS + 1
    for one in sorted(filter(_is_a_rule, sentences), key=lambda one: -one.rule):
        if len(one.sentence.text) < room:
            taken.append(one)
            room -= len(one.sentence.text) + 1
    return sorted(taken, key=lambda one: one.sentence.start)


def quoted(prompt: Memory, taken: Sequence[Judged]) -> Memory:
    cues = [word.cue for one in taken for word in one.deciding]
    why = next((_WHY[cue] for cue in cues if cue in _WHY), "it settles how something is done")
    content = "\n".join(one.sentence.text for one in taken)
    placement = Placement(Basis.CONTENT, f"the user typed this in a prompt, and {why}")
    return _rule(prompt, content, "preference" if "liking" in cues else "convention", QUOTED, placement)


def reworded(prompt: Memory, content: str, thought_type: str, *, by: str) -> Memory:
    placement = Placement(Basis.EXPLICIT, f"{by} reviewed a suspect, and kept it in these words")
    return _rule(prompt, content, thought_type, REWORDED, placement)


def _rule(prompt: Memory, content: str, thought_type: str, source: str, placement: Placement) -> Memory:
    return structs.replace(
        placed(prompt, Kind.DURABLE_MEMORY, Tier.DURABLE, placement),
        id=rule_id(prompt.id),
        content=content,
        checksum=checksum_of(content),
        thought_type=thought_type,
        source=source,
        user_id=user_of(prompt),  # also in a session that is shared
        metadata={},
        superseded_by=None,
        outcomes=None,
    )


def _is_a_rule(one: Judged) -> bool:
    opening = next((word.cue for word in one.words if word.cue != "filler"), None)
    if one.sentence.may_be_pasted or _NO_STATEMENT.search(one.sentence.text) or not one.deciding:
        return False
    if one.cues & _NEVER_IN_A_RULE or opening in ("question", "trouble"):
        return False
    if sum(map(is_a_subject, one.words)) < (_FEWEST_SUBJECTS_BESIDE_A_POINTER if "pointer" in one.cues else 1):
        return False
    if one.cues.isdisjoint(_FIRM):
        return one.rule >= _SURE_WITHOUT_A_FIRM_WORD
    if opening in ("task", "chore") or one.cues & _IN_DOUBT:
        return one.rule >= _SURE_OF_A_RULE
    return one.rule >= _SURE_OF_A_RULE or (one.rule >= _LIKELY_A_RULE and one.worth >= _SURE_OF_WORTH)
