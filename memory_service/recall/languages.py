"""What the tokeniser knows about each language: the words that say nothing, and how to tell it from the others."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

Language = Literal["english", "portuguese", "spanish"]

# Lower-cased and without accents, as the tokeniser sees them.
_STOP_WORDS: dict[Language, str] = {
    "english": """
        a about again all also am an and any are aren as at be because been being both but by can could couldn d did
        didn do does doesn doing don each for from had has hasn have haven having he her here hers herself him himself
        his how i if in into is isn it its itself just ll m me might my myself of on or our ours re s shall she should
        so some such t than that the their theirs them then there these they this those to too us ve very was wasn we
        were weren what when where which while who whom whose why will with would wouldn you your yours yourself
    """,
    "portuguese": """
        a ao aos aquela aquele aquilo as ate com como da das de dela dele deles devo do dos e ela elas ele eles em
        entao era essa esse esta estao estas este estes estou eu foi foram ha isso isto ja la lhe mais mas me meu meus
        minha muito na nao nas no nos nossa nosso num numa o onde os ou para pela pelas pelo pelos pode podem por
        porque posso pra qual quais quando que quem sao se ser seu seus sobre sua suas tambem tem tenho ter um uma
        umas uns voce
    """,
    "spanish": """
        a al como con cual cuales cuando de del donde e el ella ellas ellos en era es esa ese eso esta estan estas este
        esto estos fue fueron ha han hay la las le les lo los mas me mi mis muy no nos nuestra nuestro o para pero por
        porque puede puedo que quien se ser si sobre son su sus tambien te tiene tu un una unas unos usted y ya yo
    """,
}
STOP_WORDS: dict[Language, frozenset[str]] = {name: frozenset(text.split()) for name, text in _STOP_WORDS.items()}
LANGUAGES: tuple[Language, ...] = tuple(STOP_WORDS)

# Stop words of one language that are common in English technical text, and so prove nothing.
_NO_EVIDENCE = frozenset(
    {"no", "os", "com", "e", "o", "y", "la", "ha", "es", "en", "al", "del", "ya", "yo", "son", "era"}
)
_TELLING_LETTERS: dict[Language, str] = {"portuguese": "ãõç", "spanish": "ñ¿¡"}


def detect(text: str, words: Iterable[str]) -> Language:
    """The language with the most stop words among `words`; English when in doubt."""
    counts = Counter(words)
    votes = {
        name: sum(counts[word] for word in (stop & counts.keys()) - _NO_EVIDENCE) for name, stop in STOP_WORDS.items()
    }
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        for name, letters in _TELLING_LETTERS.items():
            votes[name] += any(letter in text for letter in letters)
    return max(LANGUAGES, key=votes.__getitem__)
