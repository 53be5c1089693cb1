"""How likely a sentence is to state a rule or a decision: a logistic regression, read from `weights.tsv`."""

import math
import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

from memory_service.capture.content.model import BIAS, Model
from memory_service.capture.rules.sentences import Sentence, typed_in
from memory_service.capture.rules.wording import Word, words_in

WEIGHTS_FILE = Path(__file__).with_name("weights.tsv")
LABELS = ("rule", "decision", "passing")

_MOST_SENTENCES = 40
_MOST_WORDS = 80
_LENGTH_STEPS = (12, 24, 40, 70)  # in bytes, which makes the scripts about equal
_WORDS_NORM = 1.5
_PAIR_VALUE = 0.5
_FEWEST_CLAUSE_BYTES = 25
_MOST_CLAUSES = 6
_CLAUSE = re.compile(r"[^\s,;，；][^,;，；]*")
_OF_ORDERS_AND_COMPLAINTS = {"always", "never", "recurring", "negation", "must", "must_not", "use", "every", "liking"}
_ENDING = re.compile(r"(?:(?<!s)s|ed|ing)$")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Judged:
    """`rule` holds in later sessions as it stands. `worth` also counts decisions, which may need other words."""

    sentence: Sentence
    words: Sequence[Word]
    rule: float
    worth: float

    @property
    def cues(self) -> set[str]:
        return {word.cue for word in self.words if word.cue}

    @property
    def deciding(self) -> list[Word]:
        """The wordings that speak for keeping it, the weightiest first."""
        support = {word: _support(word.cue) for word in self.words if word.cue and word.cue != "task"}
        return sorted((word for word in support if support[word] > 0.5), key=lambda word: -support[word])


def judge(prompt: str) -> list[Judged]:
    return [_judged(sentence) for sentence in typed_in(prompt)[:_MOST_SENTENCES]]


def clauses_of(one: Judged) -> list[Judged]:
    """People run a chore and a decision together in one sentence, and the chore should not hide the decision."""
    start, text, may_be_pasted = one.sentence
    clauses = [Sentence(start + found.start(), found[0], may_be_pasted) for found in _CLAUSE.finditer(text)]
    long_enough = [clause for clause in clauses if len(clause.text.encode(errors="replace")) >= _FEWEST_CLAUSE_BYTES]
    return [_judged(clause) for clause in long_enough[:_MOST_CLAUSES]] if len(clauses) > 1 else []


def features_of(text: str, words: Sequence[Word]) -> dict[str, float]:
    """Training and judging share this one definition."""
    texts = [_NUMBER.sub("0", word.text) for word in words]
    terms = dict.fromkeys(f"word:{term}" for term in [*texts, *map(" ".join, pairwise(texts))])
    features = dict.fromkeys(terms, _WORDS_NORM / math.sqrt(len(terms) + 3))
    cues = {word.cue for word in words if word.cue} - {"filler"}
    if text.endswith(("?", "？")):
        cues.add("asks")
    if any(char.isdigit() for char in text):
        cues.add("number")
    # A long sentence has more cues by chance, and is not more certain for that.
    value = min(1, 2 / math.sqrt(len(cues) or 1))
    features |= {f"cue:{cue}": value for cue in cues}
    features |= {f"both:{one}+{other}": _PAIR_VALUE * value**2 for one, other in combinations(sorted(cues), 2)}
    features |= dict.fromkeys(_settings_of(text, words), value)
    opening = next((word.cue for word in words if word.cue not in ("filler", "plea")), None)
    length = bisect(_LENGTH_STEPS, len(text.encode(errors="replace")))
    return features | {f"opens:{opening}": 1.0, f"length:{length}": 1.0, BIAS: 1.0}


def _settings_of(text: str, words: Sequence[Word]) -> Iterator[str]:
    """What stands around a cue tells an order ("never log it") from a complaint ("the job never logs it")."""
    for at, word in enumerate(words):
        if word.cue in _OF_ORDERS_AND_COMPLAINTS:
            opens = at == 0 or bool(text[words[at - 1].stop : word.start].strip())
            yield f"before:{word.cue}:{'nothing' if opens else words[at - 1].cue}"
            for following in words[at + 1 : at + 2]:
                ending = _ENDING.search(following.text)
                yield f"after:{word.cue}:{following.cue or (ending and ending[0])}"


def _judged(sentence: Sentence) -> Judged:
    words, weights = words_in(sentence.text)[:_MOST_WORDS], _weights()
    known = [(weights[name], value) for name, value in features_of(sentence.text, words).items() if name in weights]
    rule, decision, passing = (math.exp(sum(row[at] * value for row, value in known)) for at in range(len(LABELS)))
    total = rule + decision + passing
    return Judged(sentence, words, rule / total, (rule + decision) / total)


def _support(cue: str) -> float:
    """A cue that is at home in complaints too speaks for a rule where it opens a clause."""
    rows = (_weights().get(name, (0, 0, 0)) for name in (f"cue:{cue}", f"before:{cue}:nothing"))
    return max(max(rule, decision) - passing for rule, decision, passing in rows)


@cache
def _weights() -> Mapping[str, tuple[float, ...]]:
    """By feature, in the order of `LABELS`."""
    return Model.loads(WEIGHTS_FILE.read_text(encoding="utf-8")).weights
