"""What a turn of a conversation gains from the turns around it, without which it often means little.

A turn is a short durable memory with a session and no thought type. What coding agents' hooks record is never one.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from memory_service.protocol.kinds import Kind, Tier
from memory_service.recall import cues
from memory_service.recall.evidence import Direct
from memory_service.recall.keywords import Keywords

REACH = 2
LONGEST_TURN = 500

TO_LATER = (0.1, 0.2)
TO_ANSWER = 0.6
TO_EARLIER = 0.1
WITHOUT_SESSION = 0.3
SESSION_BEST = 0.5
WINDOW_COVERAGE = 1.0
SUBSTANCE = 0.2
TELLS_WHEN = 0.5
NAMED_SPEAKER = 0.5
ROLE_ASKED_ABOUT = 0.15

_SHORT, _LONG = 20, 250
_BY_LENGTH = [SUBSTANCE * math.log(min(max(size, _SHORT), _LONG) / _SHORT) for size in range(cues.LENGTH + 1)]


class Candidate(NamedTuple):
    id: bytes
    occurred_at: float
    cues: int
    tier: Tier


class Surroundings(NamedTuple):
    """What a candidate is. If it may be a turn: its conversation, and its neighbours there, nearest first."""

    record: Candidate
    kind: Kind
    thought_type: str | None
    session_id: str | None
    conversation: str | None
    earlier: list[Candidate]
    later: list[Candidate]
    has_copies: bool = False
    source: str | None = None

    @property
    def is_turn(self) -> bool:
        return self.conversation is not None and self.record.cues & cues.LENGTH <= LONGEST_TURN


class Gains(NamedTuple):
    neighbours: float
    session: float
    turn: float


@dataclass(frozen=True)
class Question:
    """What the wording of a query says about the turn that would answer it."""

    asks_when: bool
    speakers: frozenset[int]
    role: int = 0


def chattiness(seeds: Sequence[Surroundings]) -> float:
    """0 when a quarter or less of the best matches are turns, and 1 from three quarters on."""
    return min(max(2 * sum(seed.is_turn for seed in seeds) / max(len(seeds), 1) - 0.5, 0.0), 1.0)


class Conversations:
    """The stretches of sessions around the best matches."""

    def __init__(self, seeds: Sequence[Surroundings], direct: Mapping[bytes, Direct]) -> None:
        self.chattiness = chattiness(seeds)
        self.records: dict[bytes, Candidate] = {}
        self.previous: dict[bytes, bytes] = {}
        self._direct = direct
        self._sessions: dict[bytes, str | None] = {}
        self._session_best: defaultdict[str | None, float] = defaultdict(float)
        self._lent: defaultdict[bytes, float] = defaultdict(float)
        for seed in seeds:
            self._add(seed)

    def gains(self, keywords: Keywords, question: Question) -> dict[bytes, Gains]:
        chattiness, gains = self.chattiness, {}
        windows = keywords.held_by(list(self.records))
        for _ in range(REACH):
            windows = self._widened(windows)
        coverage = {held: keywords.coverage(held) for held in set(windows.values())}
        for key, record in self.records.items():
            if session := self._sessions[key]:
                lent, best = self._lent.get(key, 0.0), self._session_best[session]
            else:  # a note that stands alone is its own session, so that it competes on equal terms
                best = self._direct[key].total
                lent = WITHOUT_SESSION * chattiness * best
            context = SESSION_BEST * best + WINDOW_COVERAGE * coverage[windows[key]]
            gains[key] = Gains(lent, chattiness * context, chattiness * _fit(record.cues, question))
        return gains

    def _add(self, seed: Surroundings) -> None:
        own = self._direct[seed.record.id].total
        self._session_best[seed.conversation] = max(own, self._session_best[seed.conversation])
        row = [*reversed(seed.earlier), seed.record, *seed.later] if seed.is_turn else [seed.record]
        for record in row:
            self.records[record.id], self._sessions[record.id] = record, seed.conversation
        if seed.is_turn:
            self.previous.update((after.id, before.id) for before, after in pairwise(row))
            for record, share in zip(seed.later, TO_LATER, strict=False):
                self._lent[record.id] += share * own
            if seed.later and seed.record.cues & cues.ASKS:
                self._lent[seed.later[0].id] += TO_ANSWER * own
            if seed.earlier:
                self._lent[seed.earlier[0].id] += TO_EARLIER * own

    def _widened(self, held: Mapping[bytes, int]) -> dict[bytes, int]:
        """The words of each record, with those of the records just before and after it."""
        wider = dict.fromkeys(self.records, 0) | dict(held)
        for after, before in self.previous.items():
            wider[after] |= held.get(before, 0)
            wider[before] |= held.get(after, 0)
        return wider


def _fit(record: int, question: Question) -> float:
    """Longer turns say more; a turn with a date answers "when"; people mostly speak of themselves."""
    return (
        _BY_LENGTH[record & cues.LENGTH]
        + TELLS_WHEN * bool(question.asks_when and record & cues.TELLS_TIME)
        + NAMED_SPEAKER * (record & cues.SPEAKER in question.speakers)
        + ROLE_ASKED_ABOUT * bool(record & question.role and not record & cues.SPEAKER)
    )
