"""Decides between the rules, the model and the default."""

from dataclasses import dataclass

from memory_service.capture.content.cues import Cue, cues_in
from memory_service.capture.content.excerpt import Excerpt
from memory_service.capture.content.features import cue_feature, features_of
from memory_service.capture.content.model import Model, shipped_model
from memory_service.capture.content.structure import first_match
from memory_service.protocol.kinds import NOISE_KINDS, Kind

# Hiding a real memory is the costly mistake, so noise takes well over even odds, and more where more would be lost.
NOISE_THRESHOLD = 0.7
LONG_NOISE_THRESHOLD = 0.9
LONG_WORDS = 30

# A kind needs one of its cues as well as the model's vote: vocabulary and brevity alone never move a record.
_NEEDS = {
    Kind.USER_PROMPT: {
        "order", "later_order", "command", "question", "asks", "reply", "bare_reply",
        "plea", "wish", "complaint", "mention", "for_now", "you", "slip", "chained_order",
    },
    Kind.HOOK_EVENT: {"event_first", "lifecycle", "timestamp", "tag", "pairs", "json"},
    Kind.DISPATCH_SUMMARY: {"report", "deeds", "narration", "sections", "heading", "delegation"},
}  # fmt: skip
# Cues that rule a kind out, whatever the model says.
_BARRED_BY = {
    Kind.USER_PROMPT: {"speaker", "maxim", "from_now", "answer", "heading"},
    Kind.HOOK_EVENT: {"speaker", "maxim", "statement"},
    Kind.DISPATCH_SUMMARY: {"speaker"},
}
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


def classify_content(text: str) -> Guess | None:
    """The kind that the content shows, or None when nothing speaks against the default, `durable_memory`."""
    guess = best_guess(text, shipped_model())
    return None if guess.kind is Kind.DURABLE_MEMORY else guess


def noise_probability(text: str) -> float:
    """How likely the text is to be a prompt or a hook event: 0 or 1 where its structure settles that."""
    return best_guess(text, shipped_model()).noise_probability


def best_guess(text: str, model: Model) -> Guess:
    excerpt = Excerpt.of(text)
    if rule := first_match(excerpt):
        return Guess(rule.kind, rule.reason, float(rule.kind in NOISE_KINDS))
    cues = cues_in(excerpt)
    probabilities = model.probabilities(features_of(excerpt, cues))
    noise = min(1.0, probabilities[Kind.USER_PROMPT] + probabilities[Kind.HOOK_EVENT])
    names = {cue.name for cue in cues}
    kind = max(probabilities, key=probabilities.__getitem__)
    threshold = LONG_NOISE_THRESHOLD if len(excerpt.words) > LONG_WORDS else NOISE_THRESHOLD
    if not _is_allowed(kind, names) or (kind in NOISE_KINDS and noise < threshold):
        kind = Kind.DURABLE_MEMORY
    return Guess(kind, _reason(kind, cues, model), noise)


def _is_allowed(kind: Kind, cues: set[str]) -> bool:
    has_evidence = kind not in _NEEDS or not cues.isdisjoint(_NEEDS[kind])
    return has_evidence and cues.isdisjoint(_BARRED_BY.get(kind, ()))


def _reason(kind: Kind, cues: list[Cue], model: Model) -> str:
    if kind is Kind.DURABLE_MEMORY:
        return "nothing in the content marks another kind"
    support = {cue.wording: cue.value * model.support(cue_feature(cue), kind) for cue in cues}
    strongest = [
        wording for wording in sorted(support, key=support.__getitem__, reverse=True)[:2] if support[wording] > 0
    ]
    evidence = f"it {' and '.join(strongest)}" if strongest else "its vocabulary is typical of one"
    return f"the content reads like {_READS_LIKE[kind]}: {evidence}"
