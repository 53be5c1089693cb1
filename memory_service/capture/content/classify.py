"""Decides between the rules, the model and the default."""

from dataclasses import dataclass

from memory_service.capture.content.cues import Cue, cues_in
from memory_service.capture.content.excerpt import Excerpt
from memory_service.capture.content.features import cue_feature, features_of
from memory_service.capture.content.model import Model, shipped_model
from memory_service.capture.content.structure import first_match
from memory_service.protocol.kinds import NOISE_KINDS, Kind

# Hiding a real memory is the costly mistake, so noise takes well over even odds.
NOISE_THRESHOLD = 0.75

# A kind also needs one of its cues: vocabulary and brevity alone never move a record.
_NEEDS = {
    Kind.USER_PROMPT: {
        *("order", "command", "question", "asks", "reply", "plea", "wish", "complaint", "mention", "slip"),
    },
    Kind.HOOK_EVENT: {"event", "machinery", "timestamp", "tag", "pairs", "json"},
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
    if kind in NOISE_KINDS and (noise < NOISE_THRESHOLD or not _may_hide(kind, names)):
        kind = Kind.DURABLE_MEMORY
    return Guess(kind, _reason(kind, cues, model), noise)


def _may_hide(kind: Kind, cues: set[str]) -> bool:
    return not cues.isdisjoint(_NEEDS[kind])


def _reason(kind: Kind, cues: list[Cue], model: Model) -> str:
    if kind is Kind.DURABLE_MEMORY:
        return "nothing in the content marks another kind"
    support = {cue.wording: model.support(cue_feature(cue), kind) for cue in cues}
    strongest = [
        wording for wording in sorted(support, key=support.__getitem__, reverse=True)[:2] if support[wording] > 0
    ]
    evidence = f"it {' and '.join(strongest)}" if strongest else "its vocabulary is typical of one"
    return f"the content reads like {_READS_LIKE[kind]}: {evidence}"
