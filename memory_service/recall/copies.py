"""Telling near-copies, so that they do not fill a context."""

import re

_SIMILAR = 0.75
_COMPARED_CHARS = 2_000
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
_NEGATIONS = frozenset({"not", "no", "never", "t", "without", "não", "nunca", "sem", "sin", "passed", "failed", "不"})


class Originals:
    """Remembers the texts that it has admitted."""

    def __init__(self) -> None:
        self._admitted: list[frozenset[str]] = []

    def admit(self, text: str) -> bool:
        """Two texts that differ only in a number or a negation may contradict each other, so a second one gets in."""
        words = frozenset(_WORD.findall(text[:_COMPARED_CHARS].lower()))
        similar = [other for other in self._admitted if len(words & other) >= _SIMILAR * len(words | other)]
        if len(similar) > 1 or (similar and not any(map(_changes_the_sense, words ^ similar[0]))):
            return False
        self._admitted.append(words)
        return True


def _changes_the_sense(word: str) -> bool:
    return word in _NEGATIONS or any(map(str.isdigit, word))
