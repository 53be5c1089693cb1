"""The tokeniser: identifiers whole and in parts, accents folded, CJK in bigrams, words stemmed.

A record is stemmed in its own language. A query is too short to be sure of, so each of its words is looked up under
the stem of every language. Terms are stored as 64-bit hashes.
"""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import Stemmer

from memory_service.recall.languages import LANGUAGES, STOP_WORDS, Language, detect

VERSION = 1
"""Raise this with any change to the terms of a text: stored records are then indexed again in the background."""

_UNSPACED = (
    "\u0e00-\u0eff\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_LETTERS = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])++"
TOKEN = re.compile(rf"[{_UNSPACED}]+|{_LETTERS}(?:(?:[./\\-]|::){_LETTERS})*+(?:\+\+|(?<=\b[cCfF])#)?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
# From the coarsest cut to the finest: `src/db_pool.py` gives `db_pool.py`, then `db_pool`, then `db` and `pool`.
_CUTS = [re.compile(cut) for cut in (r"[/\\]|::", r"\.", r"[_-]+", r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")]
# Folding comes before stemming, so that `migracao` meets `migração`; these endings are what the stemmers then miss.
_FOLDED_ENDINGS: dict[Language, dict[str, str]] = {
    "english": {},
    "portuguese": {"cao": "ção", "coes": "ção", "oes": "ão", "ao": "ão", "avel": "ável", "ivel": "ível"},
    "spanish": {"cion": "ción"},
}
_LONGEST_WORD = 48
_MOST_REPEATS = 32_767

_per_thread = threading.local()


@dataclass(frozen=True, slots=True)
class WordList:
    """The terms of a record, each with its count."""

    terms: list[int]
    counts: list[int]
    length: int


@dataclass(frozen=True, slots=True)
class Word:
    """A word of a query. A record holds it if it has any of its `terms`."""

    text: str
    terms: tuple[int, ...]
    is_part: bool

    @property
    def is_code(self) -> bool:
        """Whether it looks like an error code, a hash or an identifier, which nobody types by chance."""
        return len(self.text) >= 5 and any(char.isdigit() or char == "_" for char in self.text)


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def language_of(text: str) -> Language:
    return _tokenise(text)[1]


def word_list(text: str) -> WordList:
    tokens, language = _tokenise(text)
    counts: Counter[int] = Counter()
    for token, repeats in Counter(_informative(tokens, language)).items():
        analyse = _cached_terms if len(token) <= _LONGEST_WORD else _terms
        for term in analyse(token, language):
            counts[term] += repeats
    return WordList(list(counts), [min(count, _MOST_REPEATS) for count in counts.values()], counts.total())


def query_words(text: str) -> list[Word]:
    """The distinct informative words of a query, in order."""
    tokens, language = _tokenise(text)
    words: dict[int, Word] = {}
    for token in dict.fromkeys(_informative(tokens, language)):
        unspaced = bool(_IS_UNSPACED(token))
        for position, piece in enumerate((_bigrams(token) or [token]) if unspaced else _pieces(token, language)):
            terms = tuple(dict.fromkeys(_term(piece, other) for other in LANGUAGES))
            words.setdefault(_term(piece, language), Word(piece, terms, is_part=position > 0 and not unspaced))
    return list(words.values())


def terms_of_token(token: str) -> set[int]:
    """Every term that a token of `TOKEN` may have been indexed under."""
    analyse = _cached_terms if len(token) <= _LONGEST_WORD else _terms
    return {term for language in LANGUAGES for term in analyse(unaccented(token), language)}


def _tokenise(text: str) -> tuple[list[str], Language]:
    tokens = TOKEN.findall(unaccented(text))
    return tokens, detect(text, map(str.lower, tokens[:400]))


def _informative(tokens: list[str], language: Language) -> list[str]:
    stop_words = STOP_WORDS[language]
    return [token for token in tokens if token.lower() not in stop_words] or tokens


def _terms(token: str, language: Language) -> tuple[int, ...]:
    pieces = [*_bigrams(token), *token] if _IS_UNSPACED(token) else _pieces(token, language)
    return tuple(_term(piece, language) for piece in pieces)


_cached_terms = lru_cache(maxsize=16_384)(_terms)


def _bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _pieces(token: str, language: Language) -> list[str]:
    """The token itself, then its distinct parts."""
    whole = token.casefold()
    parts = (part.casefold() for part in _parts(token, 0))
    return list(dict.fromkeys([whole, *(part for part in parts if part not in STOP_WORDS[language])]))


def _parts(token: str, level: int) -> Iterator[str]:
    if level < len(_CUTS):
        for part in filter(None, _CUTS[level].split(token)):
            yield part
            yield from _parts(part, level + 1)


def _term(piece: str, language: Language) -> int:
    if piece.isalpha() and piece.isascii() and 2 < len(piece) <= _LONGEST_WORD:
        piece = f"{language} {_stem(piece, language)}"
    return int.from_bytes(blake2b(piece.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _stem(word: str, language: Language) -> str:
    for folded, ending in _FOLDED_ENDINGS[language].items():
        if word.endswith(folded):
            word = word.removesuffix(folded) + ending
            break
    if not hasattr(_per_thread, language):
        setattr(_per_thread, language, Stemmer.Stemmer(language, 0))
    return str(getattr(_per_thread, language).stemWord(word))
