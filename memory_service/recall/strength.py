"""Whether matches are good enough: to be an answer at all, to be listed, and to be offered unasked.

A score only says how a record stands among the others, so these rules go by nearness and coverage.
"""

from memory_service.recall.cues import asks_about_the_user
from memory_service.recall.evidence import Direct, Evidence
from memory_service.recall.words import Word

ENOUGH_COVERAGE = 0.5
NEAR_FOR_A_USER = -0.2

# A store of this many words has met most of those that its project uses, so a word that it lacks says something.
WELL_READ = 10_000
FEWEST_WORDS = 3
NEAR_DESPITE_A_NEW_NAME = 0.42
NEAR_DESPITE_NEW_WORDS = 0.24

NEAR_TO_AN_EXAMPLE = 0.46
NEAR_TO_A_PROMPT = 0.3
FAR_BEHIND = 0.3

STRONG = 0.45
NEAR_BY_ITSELF = 0.5
LEAST_NEARNESS = 0.2
NEAR_IN_ANOTHER_LANGUAGE = 0.25
LEAST_WORD_WEIGHT = 4.5  # as much as two words that each stand in one record of ten
COVERAGE_ALONE = 0.8
PAIRS_TO_A_WORD = 2.5


def has_an_answer(evidence: Evidence) -> bool:
    """Without vectors, any record that holds a word of the query will do."""
    nearness = evidence.best_nearness
    if nearness is None or evidence.floor is None or evidence.has_rare_code:
        return bool(evidence.direct)
    return nearness >= 0 or evidence.best_coverage >= ENOUGH_COVERAGE or any(map(_was_asked, evidence.direct.values()))


def may_tell_of_the_user(evidence: Evidence, query: str) -> bool:
    """People tell of themselves in passing. To a model, "I'm a nurse btw" is far from "what is the user's job?"."""
    nearness = evidence.best_nearness
    return nearness is not None and (nearness >= NEAR_FOR_A_USER or asks_about_the_user(query))


def is_new_to_the_sessions(evidence: Evidence) -> bool:
    """Whether a question is about something that never came up, such as Stripe in a project that takes no payments.

    Some answer is near to any question about its project, so this goes by the words that no record holds.
    """
    keywords, nearness = evidence.keywords, evidence.best_nearness
    if nearness is None or evidence.floor is None or evidence.has_rare_code or _is_in_another_language(evidence):
        return False
    if keywords.size.words < WELL_READ or len(keywords.weights) < FEWEST_WORDS:
        return False
    if any(word.is_name for word in keywords.unknown):
        return nearness < NEAR_DESPITE_A_NEW_NAME
    mostly_new = len(keywords.unknown) > 1 and keywords.share_of(keywords.unknown) >= ENOUGH_COVERAGE
    return mostly_new and nearness < NEAR_DESPITE_NEW_WORDS


def asks_for_the_latest(cosine: float, evidence: Evidence) -> bool:
    """By its cosine to questions such as "where did we leave off?", to which no stored passage may be nearer."""
    nearness = evidence.nearness(cosine)
    return evidence.floor is not None and nearness >= max(NEAR_TO_AN_EXAMPLE, evidence.best_nearness or 0)


def is_weak(match: Direct, evidence: Evidence, *, is_report: bool) -> bool:
    """Far behind the best both by meaning and by words. Notes are few, so one that is over the floor always counts."""
    if match.exact or match.coverage >= evidence.best_coverage / 2 > 0 or evidence.floor is None:
        return False
    if match.nearness is None or evidence.best_nearness is None or _was_asked(match):
        return False
    return match.nearness < evidence.best_nearness - FAR_BEHIND and (is_report or match.nearness < 0)


def is_strong(match: Direct, evidence: Evidence) -> bool:
    nearness, weights = match.nearness, evidence.keywords.weights
    if nearness is not None and nearness >= NEAR_BY_ITSELF:
        return True
    # "Run the tests" matches many records well, and asks about none of them.
    if sum(1 / PAIRS_TO_A_WORD if word.is_a_pair else 1 for word in weights) < FEWEST_WORDS:
        return False
    if nearness is None:
        return match.coverage >= COVERAGE_ALONE
    if _is_in_another_language(evidence):
        return nearness >= NEAR_IN_ANOTHER_LANGUAGE
    is_specific = match.coverage * sum(weights.values()) >= LEAST_WORD_WEIGHT
    return is_specific and nearness >= LEAST_NEARNESS and nearness + match.coverage / 2 >= STRONG


def _was_asked(match: Direct) -> bool:
    """Whether it answers a prompt that says much the same as the query."""
    return (match.prompt_nearness or 0) >= NEAR_TO_A_PROMPT


def _is_in_another_language(evidence: Evidence) -> bool:
    """Then no record holds most of the query's plain words."""

    def is_plain(word: Word) -> bool:
        return not (word.is_name or word.is_part or word.is_code)

    unknown = sum(map(is_plain, evidence.keywords.unknown))
    return unknown >= FEWEST_WORDS and unknown > sum(map(is_plain, evidence.keywords.weights)) / 2
