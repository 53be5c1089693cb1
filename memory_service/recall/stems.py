"""Stems in every language that has a stemmer, and which of those languages a text is in.

A script other than Latin tells the language of each word. Latin letters do not, so there a detector reads the text.
"""

import re
import threading
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np
import Stemmer

from memory_service.recall.languages import STOP_WORDS

_BY_SCRIPT = {
    ("\u0370", "\u03ff"): ("greek",),
    ("\u0400", "\u052f"): ("russian", "serbian"),
    ("\u0530", "\u058f"): ("armenian",),
    ("\u0590", "\u05ff"): ("yiddish",),
    ("\u0600", "\u06ff"): ("arabic", "persian"),
    ("\u0900", "\u097f"): ("hindi", "nepali"),
    ("\u0b80", "\u0bff"): ("tamil",),
}
_BY_CODE = {
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "en": "english",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hr": "serbian",  # in Latin letters the two are stemmed alike
    "hu": "hungarian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "st": "sesotho",
    "sv": "swedish",
    "tr": "turkish",
}
# Without those that are common words in one of the languages above.
_ONLY_ENGLISH = STOP_WORDS["english"] - {
    *"a all also am an are as at be been but can d did do don for had has have he her i in is it just ll m me my of"
    " on or re s so some t to us ve was we will".split()
}
_ENGLISH_SHARE = 0.1
_ACCENTED = "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_HAS_ACCENT = re.compile(f"[{_ACCENTED}]").search
_PLAIN_WORD = re.compile(rf"(?<![\w./\\-])[A-Za-z{_ACCENTED}]++(?![\w/\\(=-]|\.\w)")
_LATIN_BYTES = set(" ".join(filter(str.isalpha, map(chr, range(0x250)))).encode())
_SENTENCE = re.compile(r"[^.!?\n]+")
_FEWEST_WORDS = 2
_MOST_LANGUAGES = 3
_CLEARLY_LIKELIER = 2
_NEARLY_AS_LIKELY = 0.3

_per_thread = threading.local()
_loading = threading.Lock()


def stem(word: str, language: str) -> str:
    if not hasattr(_per_thread, language):
        setattr(_per_thread, language, Stemmer.Stemmer(language, 0))
    return str(getattr(_per_thread, language).stemWord(word))


def lowered(word: str, language: str) -> str:
    return (word.replace("I", "ı") if language == "turkish" else word).replace("İ", "i").lower()


def languages_of_word(word: str, in_latin_letters: Collection[str]) -> Collection[str]:
    if word[0] <= "\u024f":
        return in_latin_letters
    return next((languages for (first, last), languages in _BY_SCRIPT.items() if first <= word[0] <= last), ())


def languages_in(passage: str) -> tuple[str, ...]:
    """Those in Latin letters other than English. One short sentence may pass for Danish or Norwegian, and gets both."""
    doubtful = _not_plainly_english(passage)
    accented = _HAS_ACCENT(doubtful)
    if not accented and len(set(doubtful.lower().split())) < _FEWEST_WORDS:
        return ()
    with _loading:
        detector = _detector()
    odds = dict(detector.rank(doubtful))
    english = odds.pop("en")
    least = max(_NEARLY_AS_LIKELY * max(odds.values()), 0 if accented else _CLEARLY_LIKELIER * english)
    return tuple(_BY_CODE[code] for code in odds if odds[code] >= least)[:_MOST_LANGUAGES]


def detector_is_loaded() -> bool:
    return bool(_detector.cache_info().currsize)


def _not_plainly_english(passage: str) -> str:
    """Its words, without code. Of an English passage, only a sentence with an accent may be in another language."""
    words = _PLAIN_WORD.findall(passage)
    if _is_english(words):
        accented = [] if passage.isascii() else filter(_HAS_ACCENT, _SENTENCE.findall(passage))
        words = [word for some in map(_PLAIN_WORD.findall, accented) if not _is_english(some) for word in some]
    return " ".join(words)


def _is_english(words: list[str]) -> bool:
    english = sum(word in _ONLY_ENGLISH for word in map(str.lower, words))
    return english >= _ENGLISH_SHARE * len(words)


@cache
def _detector() -> Any:
    """It takes most of a second to load, so it waits for the first text that needs it."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    whole = LanguageIdentifier.from_model_file(MODEL_FILE)
    whole.set_languages(list(_BY_CODE))
    # Made anew, so that what it knows of a hundred other languages is freed.
    moves, rows, features = _for_latin_letters(whole)
    weights = whole.nb_ptc, whole.nb_pc, whole.nb_classes
    return LanguageIdentifier(*weights, moves, features, norm_probs=True, tk_row=rows)


def _for_latin_letters(detector: Any) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
    """Its automaton, without the states that only other scripts reach. That saves 30 MB."""
    moves, rows = np.reshape(detector.tk_nextmove, (-1, 256)), np.asarray(detector.tk_row)
    reached, new = np.zeros(len(rows), bool), np.zeros(1, int)
    while len(new):
        reached[new], following = True, np.zeros_like(reached)
        for byte in _LATIN_BYTES:
            following[moves[rows[new], byte]] = True
        new = np.flatnonzero(following & ~reached)
    numbers = (np.cumsum(reached) - 1).astype(np.min_scalar_type(reached.sum()))
    kept, new_rows = np.unique(rows[reached], return_inverse=True)
    new_moves = np.fromiter((numbers[moves[row]] for row in kept), (numbers.dtype, 256), len(kept))
    return new_moves.ravel().data, new_rows.tolist(), np.asarray(detector.tk_output)[reached].data
