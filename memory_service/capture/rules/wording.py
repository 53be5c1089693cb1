"""A sentence's words, with the classes of `cues.toml` that they belong to."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memory_service.recall.words import unaccented

# In scripts that put no spaces between words, or join endings to them, each character stands for a word.
_UNSPACED = "\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTERS = rf"[^\W{_UNSPACED}]+"
# Code or a quotation is one word: the "always" in it is not the user's.
_MENTION = r'`[^`\n]+`|"[^"\n]+"|“[^”\n]{1,200}”|「[^」\n]{1,200}」|«[^»\n]{1,200}»'
_WORD = re.compile(rf"{_MENTION}|[{_UNSPACED}]|{_LETTERS}(?:['’./:@]{_LETTERS})*")
_APOSTROPHES = str.maketrans("", "", "'’")
_LONGEST_WORDING = 5


class Word(NamedTuple):
    """One word, or the several of a wording that has a `cue`. `text` is in lower case and without accents."""

    text: str
    start: int
    stop: int
    cue: str | None = None


def words_in(sentence: str) -> list[Word]:
    single, cues = _single_words(sentence), _cues()
    texts = tuple(word.text for word in single)
    words, at = [], 0
    while at < len(single):
        size = next((size for size in range(_LONGEST_WORDING, 1, -1) if texts[at : at + size] in cues), 1)
        wording = texts[at : at + size]
        words.append(Word(" ".join(wording), single[at].start, single[at + len(wording) - 1].stop, cues.get(wording)))
        at += size
    return words


def _single_words(text: str) -> list[Word]:
    return [Word(unaccented(one[0]).lower().translate(_APOSTROPHES), *one.span()) for one in _WORD.finditer(text)]


@cache
def _cues() -> dict[tuple[str, ...], str]:
    classes = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
    return {
        tuple(word.text for word in _single_words(wording)): cue
        for cue, wordings in reversed(classes.items())  # a wording in two classes belongs to the first
        for wording in wordings.split(",")
    }
