"""Puts the dates of a query into English, where it is in a language of `date_words.toml`, for `dates.py` to read."""

import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any, Self

from memory_service.recall.dates import DAYS_BACK, DAYS_IN, MONTHS, PARTS, WEEKDAYS
from memory_service.recall.languages import STOP_WORDS
from memory_service.recall.words import UNSPACED, unaccented

GAP = "|"
"""Stands for words that were taken out, so that their neighbours do not meet."""

_LETTER = rf"[^\W{UNSPACED}]"
_PIECE = re.compile(rf"[{UNSPACED}]|{_LETTER}+")
# A word in letters is whole, and no part of a path, a call or a name in code.
_STARTS_A_WORD = rf"(?:(?=[{UNSPACED}])|(?<!{_LETTER})(?<![./$@#]))"
_ENDS_A_WORD = rf"(?:(?<=[{UNSPACED}])|(?!{_LETTER}|[/(=]|\.\w))"
_DATE_WORDS = {*MONTHS, *WEEKDAYS, *DAYS_IN, *DAYS_BACK}
_READ_AS_THEY_ARE = [stop_words | _DATE_WORDS for stop_words in STOP_WORDS.values()]
_PARTS = {name: re.sub(r"\(\?P<\w+>", "(?:", part) for name, part in PARTS.items()}
_DATE = "(?:{month}(?: {day})?(?: {year})?|{year}|(?:last |this )?{weekday}|(?:last|this) {unit}|{named})"
_PARTS["date"] = _DATE.format(named="|".join(DAYS_BACK), **_PARTS)


def pieces(text: str) -> set[str]:
    """Its words, or the characters of a script without spaces."""
    return set(_PIECE.findall(text.casefold()))


@dataclass(frozen=True)
class _Language:
    english: dict[str, str]
    order: list[tuple[str, str]]
    vocabulary: set[str]

    @classmethod
    def of(cls, table: dict[str, Any]) -> Self:
        # Each table of dates.py has the English name first.
        months, weekdays = ({number: name for name, number in reversed(one.items())} for one in (MONTHS, WEEKDAYS))
        lists = {GAP: table["general"], "": table.get("kept", "")} | table["english"]
        lists |= {months[number].title(): names for number, names in enumerate(table["months"], start=1)}
        lists |= {weekdays[number]: names for number, names in enumerate(table["weekdays"], start=1)}
        english = {
            wording: meaning or wording
            for meaning, wordings in lists.items()
            for wording in filter(None, map(str.strip, unaccented(wordings).casefold().split(",")))
        }
        order = [(rf"(?i)\b{pattern.format(**_PARTS)}\b", result) for pattern, result in table["order"]]
        return cls(english, order, {piece for piece in pieces(" ".join(english)) if not piece.isdigit()})

    @cached_property
    def _wordings(self) -> re.Pattern[str]:
        longest_first = "|".join(map(re.escape, sorted(self.english, key=len, reverse=True)))
        return re.compile(f"{_STARTS_A_WORD}(?i:{longest_first}){_ENDS_A_WORD}")

    def translated(self, text: str) -> str:
        text = self._wordings.sub(lambda found: f" {self.english.get(found[0].lower(), GAP)} ", text)
        text = " ".join(re.sub(rf"[{UNSPACED}]+", r" \g<0> ", text).replace(" '", " ").split())
        for pattern, result in self.order:
            text = re.sub(pattern, result, text)
        return text


_TABLES = tomllib.loads(files(__package__).joinpath("date_words.toml").read_text(encoding="utf-8"))
_LANGUAGES = [_Language.of(table) for table in _TABLES.values()]


def in_english(text: str) -> str:
    """The text has no accents. It stays as it is unless one language has more of its words than any other has."""
    said = pieces(text)
    votes = [len(said & vocabulary) for vocabulary in (*(one.vocabulary for one in _LANGUAGES), *_READ_AS_THEY_ARE)]
    best = votes.index(max(votes))
    return _LANGUAGES[best].translated(text) if best < len(_LANGUAGES) and votes.count(votes[best]) == 1 else text
