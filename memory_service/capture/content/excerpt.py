"""The bounded part of a text that the classifier reads."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

# A record shows what it is in its opening, and a bound here bounds the time of everything else.
MAX_CHARACTERS = 1_000

_MARKUP = re.compile(r"^[ \t]{0,8}(?:#{1,6}|[-*+]|\d{1,2}\.)[ \t]+|^```\w*|\*\*|`", re.MULTILINE)
# Chinese and Japanese have no spaces and Korean joins its particles on, so each of their characters counts as a word.
_SYLLABLES = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_LETTERS = rf"[^\W_{_SYLLABLES}]+"
_WORD = re.compile(rf"[{_SYLLABLES}]|{_LETTERS}(?:['./_-]{_LETTERS})*")
_SYLLABLE = re.compile(f"[{_SYLLABLES}]")
_ACCENT = re.compile("[\u0300-\u036f]")


def strip_markdown(text: str) -> str:
    """Drops the marks of headings, lists, bold and code, and keeps their text."""
    return _MARKUP.sub("", text).strip()


@dataclass(frozen=True, slots=True)
class Excerpt:
    raw: str
    plain: str  # without Markdown
    folded: str  # also in lower case and without accents, which people in a hurry leave out
    words: tuple[str, ...]
    length: int  # in words, where two syllables make one

    @classmethod
    def of(cls, text: str) -> Self:
        raw = text[: 4 * MAX_CHARACTERS].lstrip("\ufeff \t\r\n")[:MAX_CHARACTERS].rstrip()
        plain = strip_markdown(raw).replace("’", "'")
        folded = _ACCENT.sub("", unicodedata.normalize("NFD", plain.lower()))
        folded = unicodedata.normalize("NFC", folded)
        words = tuple(_WORD.findall(folded))
        return cls(raw, plain, folded, words, len(words) - len(_SYLLABLE.findall(folded)) // 2)
