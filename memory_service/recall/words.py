"""The tokeniser: identifiers whole and in parts, accents folded, CJK in bigrams, words stemmed.

A record is stemmed as English, Portuguese or Spanish, and each passage also in any other language that it is in.
A query is too short to be sure of, so its words are looked up under the stems of those three, and of every language
that the project holds. Terms are stored as 64-bit hashes.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, islice

from memory_service.recall import stems
from memory_service.recall.languages import LANGUAGES, STOP_WORDS, Language, detect
from memory_service.recall.passages import OF_THE_TURN, PLACES, passages_in

UNSPACED = (
    "\u0e00-\u0eff\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_LETTERS = rf"(?:[^\W{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])++"
TOKEN = re.compile(rf"[{UNSPACED}]+|{_LETTERS}(?:(?:[./\\-]|::){_LETTERS})*+(?:\+\+|(?<=\b[cCfF])#)?")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_OPENS_A_SENTENCE = re.compile(r"(?:\A|[.!?:\n])\W{0,8}+(\w+)")
# With the vowel marks of Hebrew and Arabic, which most writers leave out.
_MARKS = "\u0300-\u036f\u00ad\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670"
_ACCENTS = re.compile(f"[{_MARKS}]")
_AS_WRITTEN = re.compile(rf"[^\W\d_{UNSPACED}](?:[^\W\d_{UNSPACED}]|[{_MARKS}\u0900-\u0963\u0970-\u0dff])++")
# From the coarsest cut to the finest: `src/db_pool.py` gives `db_pool.py`, then `db_pool`, then `db` and `pool`.
_CUTS = [re.compile(cut) for cut in (r"[/\\]|::", r"\.", r"[_-]+", r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")]
# Folding comes before stemming, so that `migracao` meets `migração`; these endings are what the stemmers then miss.
_FOLDED_ENDINGS: dict[Language, dict[str, str]] = {
    "english": {},
    "portuguese": {"cao": "ção", "coes": "ção", "oes": "ão", "ao": "ão", "avel": "ável", "ivel": "ível"},
    "spanish": {"cion": "ción"},
}
_LONGEST_WORD = 48
_TOKENS_TO_TELL_BY = 400
_MOST_REPEATS = 32_767


@dataclass(frozen=True, slots=True)
class WordList:
    """The terms of a record, each with its count, and with a bit for the place of each passage that holds it.

    `languages` are the further ones in Latin letters that it is stemmed in. `length` counts no word twice for them.
    """

    terms: list[int]
    counts: list[int]
    places: list[int]
    length: int
    languages: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Word:
    """A word of a query. A record holds it if it has any of its `terms`."""

    text: str
    terms: tuple[int, ...]
    is_part: bool
    is_name: bool = False  # it has capitals in mid-sentence, or stands in Latin letters in a text without spaces

    @property
    def is_a_pair(self) -> bool:
        """Whether it is two characters of a script without spaces, which need not be a word."""
        return bool(_IS_UNSPACED(self.text))

    @property
    def is_code(self) -> bool:
        """Whether it looks like an error code, a hash, a path or an identifier, which nobody types by chance."""
        return len(self.text) >= 5 and any(char.isdigit() or char in "_/." for char in self.text)


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def language_of(text: str) -> Language:
    return _tokenise(text)[1]


def word_list(content: str, of_the_turn: str = "", *, is_prose: bool = True) -> WordList:
    """`of_the_turn` is what an answer is also found by: its prompt, and the files that its turn changed."""
    texts = [content[start:stop] for start, stop in passages_in(content)]
    passages = [TOKEN.findall(unaccented(text)) for text in texts]
    language = detect(content, map(str.lower, islice(chain(*passages), _TOKENS_TO_TELL_BY)))
    parts = [(number % PLACES, tokens, language) for number, tokens in enumerate(passages)]
    if of_the_turn:
        parts.append((OF_THE_TURN, *_tokenise(of_the_turn)))
        texts.append(of_the_turn)
    counts: defaultdict[int, int] = defaultdict(int)
    places: defaultdict[int, int] = defaultdict(int)
    length, languages = 0, set[str]()
    for (place, tokens, language), text in zip(parts, texts, strict=True):
        for token, repeats in Counter(_informative(tokens, language)).items():
            analyse = _cached_terms if len(token) <= _LONGEST_WORD else _terms
            for term in analyse(token, language):
                counts[term] += repeats
                places[term] |= 1 << place
                length += repeats
        written = unicodedata.normalize("NFKC", text)
        further = tuple(one for one in stems.languages_in(written) if one != language) if is_prose else ()
        languages.update(further)
        for word, repeats in Counter(_as_written(written, further)).items():
            for term in _inflected(word, further):
                counts[term] += repeats
                places[term] |= 1 << place
    capped = [min(count, _MOST_REPEATS) for count in counts.values()]
    return WordList(list(counts), capped, list(places.values()), length, frozenset(languages))


def query_words(text: str, languages: Collection[str] = ()) -> list[Word]:
    """The distinct informative words of a query, in order. `languages` are those of the word lists to be searched."""
    as_written = _as_written(unicodedata.normalize("NFKC", text), languages)
    written = {unaccented(word).casefold(): word for word in as_written}
    tokens, language = _tokenise(text)
    words: dict[int, Word] = {}
    names = _names(text, tokens)
    for token in dict.fromkeys(_informative(tokens, language)):
        unspaced = bool(_IS_UNSPACED(token))
        for position, piece in enumerate((_bigrams(token) or [token]) if unspaced else _pieces(token, language)):
            terms = tuple(dict.fromkeys(_term(piece, other) for other in LANGUAGES))
            if piece in written:
                terms += _inflected(written[piece], tuple(languages), in_a_query=True)
            word = Word(piece, terms, is_part=position > 0 and not unspaced, is_name=not position and token in names)
            words.setdefault(_term(piece, language), word)
    return list(words.values())


def _names(text: str, tokens: list[str]) -> set[str]:
    if any(map(_IS_UNSPACED, tokens)):
        return {token for token in tokens if token.isascii() and token.isalpha()}
    if text.isupper() or text.istitle():
        return set()
    opening = {found[1] for found in _OPENS_A_SENTENCE.finditer(text)}
    return {token for token in tokens if token.isalpha() and not token.islower()} - opening


def _tokenise(text: str) -> tuple[list[str], Language]:
    tokens = TOKEN.findall(unaccented(text))
    return tokens, detect(text, map(str.lower, tokens[:_TOKENS_TO_TELL_BY]))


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
    return _hashed(piece)


def _stem(word: str, language: Language) -> str:
    for folded, ending in _FOLDED_ENDINGS[language].items():
        if word.endswith(folded):
            word = word.removesuffix(folded) + ending
            break
    return stems.stem(word, language)


def _as_written(text: str, languages: Collection[str]) -> list[str]:
    """Words with their accents, which a stemmer needs: without its mark, `й` is another ending."""
    words = _AS_WRITTEN.findall(text) if languages or not text.isascii() else []
    return [word for word in words if len(word) <= _LONGEST_WORD]


@lru_cache(maxsize=16_384)
def _inflected(word: str, languages: tuple[str, ...], *, in_a_query: bool = False) -> tuple[int, ...]:
    """The terms that a word shares with its other forms, whether or not they are typed with accents."""
    terms = set()
    for language in stems.languages_of_word(word, languages):
        lower = stems.lowered(word, language)
        forms = {stems.stem(spelling, language) for spelling in {lower, _plain(lower)}}
        if in_a_query:  # a stemmer may stop early: Turkish `faturalar` gives `fatura`, and that gives `fatur`
            forms |= {lower, *(stems.stem(form, language) for form in forms)}
        terms |= {_hashed(f"{language}:{_plain(form)}") for form in forms if form}
    return tuple(sorted(terms))


def _plain(word: str) -> str:
    return unaccented(word).replace("ı", "i").replace("ł", "l")


def _hashed(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(errors="replace"), digest_size=8).digest(), signed=True)
