"""What a rule is for and against, by which a later one is known to repeat or to reverse it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, Self

from memory_service.capture.rules.wording import Word, words_in
from memory_service.recall.stems import stem

_CLAUSE_END = re.compile(r"[,;:.!?](?=\s|\Z)|[\n，；。！？]|\s(?:but|-)\s")
_AGAINST = {"never", "must_not", "negation", "instead"}
_DISLIKES = re.compile(r"dont|not|never|hate|\bno\b|nao|non|pas|keine|не|不|讨|討|嫌|싫")
_ABOUT_SOMETHING = {None, "chore", "task", "trouble", "setting"}
_SEQUENCE = {"before", "after"}
_CHOOSING = {"use", "liking", "choice", "setting"}
_WITHOUT = {"without", "sin", "sem", "senza", "sans", "ohne", "без"}
# What follows one of these says where or when a rule holds.
_LIMITING = _WITHOUT | set(
    """in on for at inside under during if except en em para dans pour sauf bei fur außer auf per
    в на для если кроме""".split()
)
# Whoever asks for one of these no longer asks for another of its line.
_ALTERNATIVES = [
    frozenset(stem(word, "english") for word in line.split())
    for line in (
        "tabs spaces",
        "npm pnpm yarn bun",
        "pip uv poetry pipenv conda",
        "jest vitest mocha",
        "pytest unittest",
        "english german french spanish portuguese italian russian chinese japanese korean",
        "englisch deutsch",
        "anglais francais",
        "ingles espanol portugues",
        "inglese italiano",
        "английском русском",
    )
]
_NEGATED_AT_THE_END = re.compile(r"[\u3041-\u3096\uac00-\ud7af]")  # Japanese and Korean


class Subject(NamedTuple):
    name: str
    is_unwanted: bool
    is_a_limit: bool


@dataclass(frozen=True, slots=True)
class Stance:
    wanted: frozenset[str]
    unwanted: frozenset[str]
    limits: frozenset[str]  # those of both that say where or when it holds
    sentences: frozenset[frozenset[str]]  # the subjects of each
    chooses: bool  # it picks one thing of several, as in "use tabs"

    @classmethod
    @lru_cache(maxsize=2_048)  # every briefing compares the same rules
    def of(cls, rule: str) -> Self:
        sentences = [subjects_of(line) for line in rule.split("\n")]
        subjects = list(chain(*sentences))
        return cls(
            wanted=frozenset(one.name for one in subjects if not one.is_unwanted),
            unwanted=frozenset(one.name for one in subjects if one.is_unwanted),
            limits=frozenset(one.name for one in subjects if one.is_a_limit),
            sentences=frozenset(frozenset(one.name for one in sentence) for sentence in sentences if sentence),
            chooses=any(word.cue in _CHOOSING for word in words_in(rule)),
        )

    @property
    def size(self) -> int:
        return len(self.wanted) + len(self.unwanted)

    def repeats(self, other: "Stance") -> bool:
        """Strict, because one of them is then hidden behind the other."""
        return self._says_all_of(other) or other._says_all_of(self)

    def _says_all_of(self, other: "Stance") -> bool:
        covers = other.wanted <= self.wanted and other.unwanted <= self.unwanted
        said = other.wanted | other.unwanted
        is_narrower = not self.limits <= said  # "never deploy on Fridays" does not say "never deploy"
        has_another_rule = any(map(said.isdisjoint, self.sentences))  # which would be strengthened or dropped with it
        return covers and not is_narrower and not has_another_rule and 0 < self.size <= 2 * other.size

    def reverses(self, other: "Stance") -> bool:
        if self.repeats(other):
            return False
        if self._rejects(other) or other._rejects(self):
            return True
        own, others = self.wanted - other.wanted, other.wanted - self.wanted
        if not len(own) == len(others) == 1:
            return False
        if any(own | others <= line for line in _ALTERNATIVES):
            return True
        if not self.wanted & other.wanted:
            return False
        if all(one[0].isdigit() for one in own | others) or len({one.split()[-1] for one in own | others}) == 1:
            return True  # another number, or "after" for "before"
        return self.chooses and other.chooses and not (own <= self.limits and others <= other.limits)

    def _rejects(self, other: "Stance") -> bool:
        flipped = (self.unwanted - self.wanted) & (other.wanted - other.unwanted)
        return 2 * len(flipped) > min(len(self.unwanted), len(other.wanted)) > 0


def subjects_of(sentence: str) -> list[Subject]:
    return [subject for clause in _CLAUSE_END.split(sentence) for subject in _subjects_in(clause)]


def _subjects_in(clause: str) -> Iterator[Subject]:
    words = words_in(clause)
    is_unwanted = bool(_NEGATED_AT_THE_END.search(clause)) and any(map(_opposes, words))
    prefers = any("prefer" in word.text for word in words)
    is_a_limit, sequence, lacking = False, "", ""
    for word in words:
        if is_unwanted and word.text in _WITHOUT:  # "never merge without tests" is not against tests
            lacking = "without "
        is_unwanted |= _opposes(word) or (prefers and word.text == "over")
        if word.cue in _SEQUENCE:
            sequence = f"{word.cue} "
        if word.text in _LIMITING or word.cue in (*_SEQUENCE, "when"):
            is_a_limit = True
        elif is_a_subject(word) and word.text != "over":
            yield Subject(lacking + sequence + stem(word.text.strip('`"“”「」«»'), "english"), is_unwanted, is_a_limit)
            sequence = ""


def is_a_subject(word: Word) -> bool:
    """Whether it says what a rule is about, and not how firmly it is meant."""
    return word.cue in _ABOUT_SOMETHING


def _opposes(word: Word) -> bool:
    return word.cue in _AGAINST or (word.cue == "liking" and bool(_DISLIKES.search(word.text)))
