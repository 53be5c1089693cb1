"""How much speaks for keeping a noise record, and how to say so."""

import math
import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from memory_service.audit.signs import IN_EVENTS, IN_PROMPTS, Wording
from memory_service.capture.content import noise_probability
from memory_service.protocol.audit import SignName
from memory_service.protocol.kinds import Basis, Kind
from memory_service.protocol.memories import Memory
from memory_service.recall.small_talk import is_small_talk
from memory_service.recall.words import unaccented

FEWEST_OPENS = 3
FEWEST_SESSIONS = 2
REPEATED_WEIGHTS = (35, 43, 51, 60)
"""For a prompt in that many sessions, and in each one more. Chores are repeated too, so none outweighs a rule."""

_LEAST_WEIGHT = 25
_END_CHARS = 1_500  # a rule or an error stands near one end of a long record, and the middle is what was pasted
_SHORT_PROMPT_CHARS = 500
_SURE_OF_NOISE = 0.85
_SURE_OF_NOTE = 0.3
_WORDS_OF_A_NOTE = 8

_WHY: dict[SignName, str] = {
    "rule": "it states a standing rule",
    "decision": "it states a decision",
    "preference": "it states a preference",
    "lesson": "it explains something that may matter again",
    "failure": "it shows a failure",
}
_WORD = re.compile(r"\w+")
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_PROMPT_FIELD = re.compile(r'"prompt": ?"((?:[^"\\]|\\.)*)')
# What such an event holds is a plan or a file, so an error in it has not happened.
_NO_RESULT = re.compile(
    r"""\b(?:pretooluse|before(?:tool|shellexecution|readfile))\b(?!.*\b(?:blocked|denied|failed)\b)
      | tool_name":\ ?"(?:read|grep|glob|read_file)"(?!.*"error") """,
    re.VERBOSE | re.DOTALL,
)


class Sign(NamedTuple):
    name: SignName
    weight: int
    why: str


class Screening(NamedTuple):
    """What is stored with a record, so that suspects can be found without reading any text."""

    suspicion: int = 0
    gist: int | None = None


def screen(memory: Memory) -> Screening:
    suspicion = weight_of(in_content(memory))
    if suspicion or (memory.kind is Kind.USER_PROMPT and _is_worth_repeating(memory.content)):
        return Screening(suspicion, _gist(memory.content))
    return Screening()


def in_content(memory: Memory) -> list[Sign]:
    """The signs that a record shows by itself. What a person has put among the noise shows none."""
    if not memory.noise or memory.placement.basis is Basis.CORRECTION:
        return []
    text = _ends(memory.content)
    if memory.kind is Kind.USER_PROMPT:
        signs = _in_prompt(text, len(memory.content))
    elif "submit" in text and (typed := _PROMPT_FIELD.search(text)):
        signs = _in_prompt(typed[1].replace("\\n", "\n"), len(typed[1]))
    else:
        signs = [] if _NO_RESULT.search(text) else _matching(IN_EVENTS, text.replace("\\n", "\n"), 1)
    signs += _close_call(memory)
    return signs if weight_of(signs) >= _LEAST_WEIGHT else []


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


def _ends(content: str) -> str:
    ends = content if len(content) <= 2 * _END_CHARS else f"{content[:_END_CHARS]}\n{content[-_END_CHARS:]}"
    return unaccented(ends).lower().replace("’", "'")


def _in_prompt(text: str, length: int) -> list[Sign]:
    sentences = (sentence.strip(" \t*-#>") for sentence in _SENTENCE_END.split(_CODE_BLOCK.sub("\n", text)))
    statements = "\n".join(sentence for sentence in sentences if not sentence.endswith("?"))
    # The brief of a task is full of "must" and "never" that end with the task.
    return _matching(IN_PROMPTS, statements, max(min(1, (_SHORT_PROMPT_CHARS / max(length, 1)) ** 0.5), 0.4))


def _matching(wordings: Iterable[Wording], text: str, share: float) -> list[Sign]:
    return [Sign(one.sign, round(one.weight * share), _WHY[one.sign]) for one in wordings if one.pattern.search(text)]


def _close_call(memory: Memory) -> list[Sign]:
    if memory.placement.basis is Basis.CONTENT:
        below, why = _SURE_OF_NOISE, "the classifier was not sure that it is noise"
    elif memory.kind is Kind.USER_PROMPT and len(memory.content[:_END_CHARS].split()) >= _WORDS_OF_A_NOTE:
        below, why = _SURE_OF_NOTE, "the classifier reads it as a note"
    else:
        return []
    return [Sign("close_call", 30, why)] if noise_probability(memory.content) < below else []


def _is_worth_repeating(prompt: str) -> bool:
    return len(prompt[:_END_CHARS].split()) >= 3 and not is_small_talk(prompt)


def _gist(content: str) -> int:
    said = " ".join(_WORD.findall(unaccented(content).lower())) if len(content) <= 2 * _END_CHARS else content
    return int.from_bytes(blake2b(said.encode(), digest_size=8).digest(), signed=True)
