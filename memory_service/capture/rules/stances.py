"""What a rule is for and against, by which a later one is known to repeat or to reverse it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from memory_service.capture.rules.wording import Word, words_in
from memory_service.recall.stems import stem

_CLAUSE_END = re.compile(r"[,;:.!?](?=\s|\Z)|[\n，；。！？]|\s(?:but|-)\s")
_AGAINST = {"never", "must_not", "negation", "instead"}
_DISLIKES = re.compile(r"dont|not|hate|\bno\b|nao|non|pas|keine|не|不|讨|討|嫌|싫")
_ABOUT_SOMETHING = {None, "chore", "task", "trouble", "setting"}
_SEQUENCE = {"before", "after"}
_CHOOSING = {"use", "liking", "choice", "setting"}
_NEGATED_AT_THE_END = re.compile(r"[\u3041-\u3096\uac00-\ud7af]")  # Japanese and Korean


@dataclass(frozen=True, slots=True)
class Stance:
    wanted: frozenset[str]
    unwanted: frozenset[str]
    chooses: bool  # it picks one thing of several, as in "use tabs"

    @classmethod
    @lru_cache(maxsize=2_048)  # every briefing compares the same rules
    def of(cls, rule: str) -> Self:
        sides: dict[bool, set[str]] = {False: set(), True: set()}
        cues = set()
        for clause in _CLAUSE_END.split(rule):
            words = words_in(clause)
            cues |= {word.cue for word in words}
            is_against, sequence = bool(_NEGATED_AT_THE_END.search(clause)) and any(map(_opposes, words)), ""
            for word in words:
                is_against |= _opposes(word)
                if word.cue in _SEQUENCE:
                    sequence = f"{word.cue} "
                elif is_a_subject(word):
                    sides[is_against].add(sequence + stem(word.text.strip("`"), "english"))
                    sequence = ""
        return cls(frozenset(sides[False]), frozenset(sides[True]), not cues.isdisjoint(_CHOOSING))

    @property
    def size(self) -> int:
        return len(self.wanted) + len(self.unwanted)

    def repeats(self, other: "Stance") -> bool:
        """Strict, because one of them is then hidden behind the other."""
        return self._says_all_of(other) or other._says_all_of(self)

    def _says_all_of(self, other: "Stance") -> bool:
        covers = other.wanted <= self.wanted and other.unwanted <= self.unwanted
        return covers and 0 < self.size <= 2 * other.size

    def reverses(self, other: "Stance") -> bool:
        if self.repeats(other):
            return False
        if self._rejects(other) or other._rejects(self):
            return True
        own, others = self.wanted - other.wanted, other.wanted - self.wanted
        differ_in_one = len(own) == len(others) == 1 and bool(self.wanted & other.wanted)
        return differ_in_one and ((self.chooses and other.chooses) or all(one[0].isdigit() for one in own | others))

    def _rejects(self, other: "Stance") -> bool:
        flipped = (self.unwanted - self.wanted) & (other.wanted - other.unwanted)
        return 2 * len(flipped) > min(len(self.unwanted), len(other.wanted)) > 0


def is_a_subject(word: Word) -> bool:
    """Whether it says what a rule is about, and not how firmly it is meant."""
    return word.cue in _ABOUT_SOMETHING


def _opposes(word: Word) -> bool:
    return word.cue in _AGAINST or (word.cue == "liking" and bool(_DISLIKES.search(word.text)))
