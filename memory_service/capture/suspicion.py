"""The signs that a noise record is worth keeping. A weight is roughly how many of a hundred such records are."""

import math
import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from memory_service.capture.content import noise_probability
from memory_service.capture.rules.judge import Judged, clauses_of, judge
from memory_service.capture.rules.quotes import surest, was_typed_to_an_agent
from memory_service.protocol.audit import SignName
from memory_service.protocol.kinds import Basis, Kind
from memory_service.protocol.memories import Memory
from memory_service.recall.prompts import request_in
from memory_service.recall.words import unaccented

FEWEST_OPENS = 3
FEWEST_SESSIONS = 2
REPEATED_WEIGHTS = (8, 12, 16, 20)
"""For a prompt in that many sessions, and in each one more. Most that are repeated are chores."""

_END_CHARS = 1_500
_LEAST_WORTH = 0.2
_MOST_WEIGHT = 90
_SHARE_IF_PASTED = 0.8
_SHARE_WITHOUT_CUES = 0.6
_SURE_OF_NOISE = 0.85
_WORD = re.compile(r"\w+")
_PROMPT_FIELD = re.compile(r'"prompt": ?"((?:[^"\\]|\\.)*)')
# A failed command is an agent's daily bread. These failures are of the machine or the data, and outlast a retry.
_GRAVE_FAILURE = re.compile(
    r"""(?ix)\b(?: out[ ]of[ ]memory | oom-?killed | no[ ]space[ ]left | disk[ ](?:is[ ])?full | segmentation[ ]fault
      | core[ ]dumped | deadlock[ ]detected | corrupt(?:ed|ion) | data[ ]loss | crashloopbackoff
      | certificate[ ](?:has[ ])?expired | quota[ ]exceeded | too[ ]many[ ](?:connections|open[ ]files) )\b"""
)
_NO_RESULT = re.compile(r'(?i)\b(?:pretooluse|before(?:tool|shellexecution|readfile))\b|tool_name": ?"(?:read|grep)')


class Sign(NamedTuple):
    """`passage` is the part of the record that shows it, and `words` are those in it that decided."""

    name: SignName
    weight: int
    why: str
    passage: str | None = None
    words: Sequence[str] = ()


class Screening(NamedTuple):
    """What is stored with a record, so that suspects can be found without reading any text."""

    suspicion: int = 0
    gist: int | None = None


def screen(memory: Memory) -> Screening:
    signs = in_content(memory)
    if signs is not None and (signs or (memory.kind is Kind.USER_PROMPT and _is_worth_repeating(memory.content))):
        return Screening(weight_of(signs), _gist(memory.content))
    return Screening()


def in_content(memory: Memory) -> list[Sign] | None:
    """The signs that a record shows by itself. `None` for a prompt whose rule is taken, which leaves no doubt."""
    if not memory.noise or memory.placement.basis is Basis.CORRECTION:
        return []
    if memory.kind is not Kind.USER_PROMPT:
        return _in_event(memory) + _close_call(memory)
    sentences = judge(memory.content)
    if was_typed_to_an_agent(memory) and surest(sentences):
        return None
    return _in_prompt(sentences) + _close_call(memory)


def in_use(*, sessions: int, opened: int) -> list[Sign]:
    """The signs in what people did with it."""
    signs = []
    if sessions >= FEWEST_SESSIONS:
        weight = REPEATED_WEIGHTS[min(sessions - FEWEST_SESSIONS, len(REPEATED_WEIGHTS) - 1)]
        signs.append(Sign("repeated", weight, f"it was repeated in {sessions:,} sessions"))
    if opened >= FEWEST_OPENS:
        signs.append(Sign("opened", min(30 + 8 * opened, 80), f"investigators opened it {opened:,} times"))
    return signs


def weight_of(signs: Iterable[Sign]) -> int:
    """As if each sign were a separate chance of being right."""
    return round(100 * (1 - math.prod(1 - sign.weight / 100 for sign in signs)))


def explain(signs: Iterable[Sign]) -> tuple[list[SignName], str]:
    """The names of the signs, the weightiest first, and one sentence that never quotes the record."""
    why = {sign.name: sign.why for sign in sorted(signs, key=lambda sign: -sign.weight)}
    return list(why), "; ".join(why.values())


def _in_prompt(sentences: Sequence[Judged]) -> list[Sign]:
    best = max([*sentences, *(clause for one in sentences for clause in clauses_of(one))], key=_worth, default=None)
    if best is None or _worth(best) < _LEAST_WORTH:
        return []
    words = list(dict.fromkeys(best.sentence.text[word.start : word.stop] for word in best.deciding))
    whole = next(one.sentence for one in reversed(sentences) if one.sentence.start <= best.sentence.start)
    name, why = _named(best)
    return [Sign(name, round(_MOST_WEIGHT * _worth(best)), why, whole.text, words)]


def _worth(one: Judged) -> float:
    share = _SHARE_IF_PASTED if one.sentence.may_be_pasted else 1
    return one.worth * share * (1 if one.deciding else _SHARE_WITHOUT_CUES)


def _named(one: Judged) -> tuple[SignName, str]:
    if "liking" in one.cues:
        return "preference", "it states a preference"
    if 2 * one.rule > one.worth:
        return "rule", "it states a standing rule"
    if "correction" in one.cues:
        return "lesson", "it corrects or explains something that may matter again"
    return "decision", "it states a decision"


def _in_event(memory: Memory) -> list[Sign]:
    text = f"{memory.content[:_END_CHARS]}\n{memory.content[_END_CHARS:][-_END_CHARS:]}"
    if "Submit" in text and (typed := _PROMPT_FIELD.search(text)):
        return _in_prompt(judge(typed[1].replace("\\n", "\n")))
    if "call_id" in memory.metadata:  # the first line of a tool call is what it was given
        text = text.partition("\n")[2]
    if _NO_RESULT.search(text) or not (failure := _GRAVE_FAILURE.search(text)):
        return []
    return [Sign("failure", 40, "it shows a failure of the machine or the data", words=[failure[0]])]


def _close_call(memory: Memory) -> list[Sign]:
    if memory.placement.basis is Basis.CONTENT and noise_probability(memory.content) < _SURE_OF_NOISE:
        return [Sign("close_call", 30, "the classifier was not sure that it is noise")]
    return []


def _is_worth_repeating(prompt: str) -> bool:
    return not prompt.startswith("/") and len((request_in(prompt[:_END_CHARS]) or "").split()) >= 3


def _gist(content: str) -> int:
    said = " ".join(_WORD.findall(unaccented(content).lower())) if len(content) <= 2 * _END_CHARS else content
    return int.from_bytes(blake2b(said.encode(), digest_size=8).digest(), signed=True)
