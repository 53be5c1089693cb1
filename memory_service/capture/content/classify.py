"""Decides between the rules, the model and the default."""

import math
from dataclasses import dataclass

from memory_service.capture.content.cues import Cue, cues_in
from memory_service.capture.content.excerpt import Excerpt
from memory_service.capture.content.features import VOCABULARY, cue_feature, features_of
from memory_service.capture.content.meaning import Meaning, combined, opening_of
from memory_service.capture.content.model import Model, shipped_model
from memory_service.capture.content.structure import first_match
from memory_service.protocol.kinds import NOISE_KINDS, Kind

# Hiding a real memory is the costly mistake, so noise needs better than even odds, and better still without a cue
# or in a long text.
NOISE_THRESHOLD = 0.6
_UNCUED_THRESHOLD = 0.7
_UNCUED_REPORT_THRESHOLD = 0.55  # a report stays in ordinary recall, so this mistake costs less
_LONG_NOISE_THRESHOLD, _LONG_WORDS = 0.7, 30
# A prompt without a cue needs words that favour it by these log odds: brevity alone never moves a record.
_TELLING_VOCABULARY = 1.0
_LEAST_PROBABILITY = 0.2  # when the likeliest kind is ruled out, an unlikely one does not take its place
_SURE_BY_WORDS = 0.95  # then a vector would change nothing, and it takes far longer than the rest

_CUES_OF = {
    Kind.USER_PROMPT: {
        "order", "later_order", "chained_order", "command", "question", "inner_question", "asks", "particle", "reply",
        "plea", "wish", "musing", "complaint", "mention", "for_now", "you", "slip", "terminal", "afterword",
    },
    Kind.HOOK_EVENT: {"event_first", "lifecycle", "timestamp", "tag", "pairs", "json"},
    Kind.DISPATCH_SUMMARY: {
        "report", "deeds", "narration", "sections", "heading", "delegation", "done", "own_work", "offer", "commit",
    },
}  # fmt: skip
# Cues that rule a kind out, whatever the model says.
_BARRED_BY = {
    Kind.USER_PROMPT: {"speaker", "maxim", "from_now", "answer", "heading", "wrapped"},
    Kind.HOOK_EVENT: {"speaker", "maxim", "statement"},
    Kind.DISPATCH_SUMMARY: {"speaker"},
}
_UNMARKED = "nothing in the content marks another kind"
_READS_LIKE = {
    Kind.USER_PROMPT: "a prompt",
    Kind.HOOK_EVENT: "a hook event",
    Kind.EXECUTION_FACT: "an observed result",
    Kind.DISPATCH_SUMMARY: "a report of work",
}


@dataclass(frozen=True, slots=True)
class Guess:
    kind: Kind
    reason: str  # made of fixed phrases, never of the content
    noise_probability: float


def classify_content(text: str, meaning: Meaning | None = None) -> Guess | None:
    """The kind that the content shows, or None when nothing speaks against the default, `durable_memory`."""
    guess = best_guess(text, shipped_model(), meaning)
    return None if guess.kind is Kind.DURABLE_MEMORY else guess


def noise_probability(text: str) -> float:
    """How likely the text is to be a prompt or a hook event: 0 or 1 where its structure settles that."""
    return best_guess(text, shipped_model()).noise_probability


def best_guess(text: str, model: Model, meaning: Meaning | None = None) -> Guess:
    excerpt = Excerpt.of(text)
    if rule := first_match(excerpt):
        return Guess(rule.kind, rule.reason, float(rule.kind in NOISE_KINDS))
    if not excerpt.words:
        return Guess(Kind.DURABLE_MEMORY, _UNMARKED, 0.0)
    cues = cues_in(excerpt)
    features = features_of(excerpt, cues)
    probabilities = model.probabilities(features)
    in_doubt = max(probabilities.values()) < _SURE_BY_WORDS
    by_meaning = meaning(opening_of(excerpt)) if meaning and in_doubt else None
    if by_meaning:
        probabilities = combined(probabilities, by_meaning)
    noise = min(1.0, probabilities[Kind.USER_PROMPT] + probabilities[Kind.HOOK_EVENT])
    names = {cue.name for cue in cues}

    def is_likely_enough(kind: Kind) -> bool:
        if probabilities[kind] < _LEAST_PROBABILITY:
            return False
        needed = _threshold(kind, names, features, model)
        if kind not in NOISE_KINDS:
            return probabilities[kind] >= needed
        return noise >= max(needed, _LONG_NOISE_THRESHOLD if excerpt.length > _LONG_WORDS else 0.0)

    kind = max(filter(is_likely_enough, probabilities), key=probabilities.__getitem__, default=Kind.DURABLE_MEMORY)
    agrees = by_meaning and by_meaning[kind] == max(by_meaning.values())
    return Guess(kind, _reason(kind, cues, model) + ("; its meaning agrees" if agrees else ""), noise)


def _threshold(kind: Kind, cues: set[str], features: dict[str, float], model: Model) -> float:
    """The probability that a kind needs, given what else speaks for it."""
    if not cues.isdisjoint(_BARRED_BY.get(kind, ())):
        return math.inf
    if kind not in _CUES_OF or not cues.isdisjoint(_CUES_OF[kind]):
        return NOISE_THRESHOLD if kind in NOISE_KINDS else 0.0
    if kind is Kind.USER_PROMPT and "statement" not in cues:
        words = (value * model.support(name, kind) for name, value in features.items() if name.startswith(VOCABULARY))
        return _UNCUED_THRESHOLD if sum(words) >= _TELLING_VOCABULARY else math.inf
    return _UNCUED_REPORT_THRESHOLD if kind is Kind.DISPATCH_SUMMARY else math.inf


def _reason(kind: Kind, cues: list[Cue], model: Model) -> str:
    if kind is Kind.DURABLE_MEMORY:
        return _UNMARKED
    support = {cue.wording: cue.value * model.support(cue_feature(cue), kind) for cue in cues}
    strongest = [
        wording for wording in sorted(support, key=support.__getitem__, reverse=True)[:2] if support[wording] > 0
    ]
    evidence = f"it {' and '.join(strongest)}" if strongest else "its vocabulary is typical of one"
    return f"the content reads like {_READS_LIKE[kind]}: {evidence}"
