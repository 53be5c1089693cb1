"""Which messages a session has already. An application may send all of a conversation, its end, or only what is new.

A message's idempotency key is made of its session, its mark and its number among those with that mark. A key outlives
its record, so a forgotten message is still known.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from itertools import groupby, takewhile
from typing import Self
from uuid import UUID

from memory_service.capture.messages import Part

UNNAMED = "chat-"
"""How the id begins that is made for a conversation which came without one."""

OPENING = 4
"""Conversations that agree in so many messages from the first request on are one."""

_UNMISTAKABLE_CHARS = 60  # people repeat less than this word for word, but seldom more


def key_of(session: str, mark: str, number: int) -> str:
    return "message:" + sha256(repr((session, mark, number)).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Session:
    """What is stored under one id, as far as a request repeats it."""

    id: str
    counts: Counter[str]  # of each mark, with the deleted
    deleted: set[str]
    said: list[str | None]  # the marks in order, but for the deleted; `None` for what the request lacks

    @classmethod
    def of(cls, session: str, records: Mapping[str, Sequence[UUID | None]], said: Sequence[UUID]) -> Self:
        """`records` are those of each mark, with `None` for one that was deleted."""
        marks = {record: mark for mark, ids in records.items() for record in ids}
        deleted = {mark for mark, ids in records.items() if None in ids}
        counts = Counter({mark: len(ids) for mark, ids in records.items()})
        return cls(session, counts, deleted, [mark for one in said if (mark := marks.get(one)) not in deleted])

    def said_in(self, parts: Sequence[Part]) -> list[Part]:
        return [part for part in parts if part.is_said and part.mark not in self.deleted]

    def ending_in(self, said: Sequence[Part]) -> range:
        """Where these messages repeat the session's last ones."""

        def ending_at(stop: int) -> range:
            pairs = zip(reversed(said[:stop]), reversed(self.said), strict=False)
            return range(stop - len(list(takewhile(lambda pair: pair[0].mark == pair[1], pairs))), stop)

        stops = (at + 1 for at, part in enumerate(said) if [part.mark] == self.said[-1:])
        return max((one for one in map(ending_at, stops) if len(one) > 1 or one.start == 0), key=len, default=range(0))

    def repeats_in(self, parts: Sequence[Part]) -> set[Part]:
        """Those that were said once more, and are not just sent once more."""
        said, repeats = self.said_in(parts), set()
        for is_held, group in groupby(said[self.ending_in(said).stop :], lambda part: self.counts[part.mark] > 0):
            run = list(group)
            is_history = run[0] == said[0] and ([run[0].mark] == self.said[:1] or (len(run) > 1 and len(said) > 2))
            if is_held and not is_history and sum(len(part.text) for part in run) < _UNMISTAKABLE_CHARS:
                repeats.update(run)
        return repeats


class Conversation:
    """One request's messages. Without a `session_id`, they are named by how they open."""

    def __init__(self, parts: Sequence[Part], user: str, erased_at: datetime | None) -> None:
        self.parts = parts
        # Many conversations open with the same greetings, so one is named by what the user says after them.
        first = next((at for at, part in enumerate(parts) if part.tells and part.role == "user"), len(parts))
        self._greetings = parts[:first]
        self.body = [part for part in parts[first:] if part.tells]

        def name(opening: Sequence[Part]) -> str:
            """A user who returns after being erased begins new conversations, even with the same words."""
            seed = repr([user, erased_at and erased_at.timestamp(), *(part.mark for part in opening)])
            return UNNAMED + sha256(seed.encode()).hexdigest()[:16]

        self.greeted = name([part for part in parts if part.is_said][:1])
        self.names = [name(self.body[:count]) for count in range(1, min(len(self.body), OPENING) + 1)] or [self.greeted]

    def placed_among(self, sessions: Mapping[str, Session]) -> tuple[str, list[str | None]]:
        """Its session, of those that have some of it or else a new one, and a key for each part that may be stored."""
        # What was forgotten must not return with a conversation that has only taken another turn.
        deleted = {mark for name in self.names if name in sessions for mark in sessions[name].deleted}
        going_on = [one for one in sessions.values() if self._goes_on(one, deleted)]
        unused = (name for name in self.names if name not in sessions)
        best = max(going_on, key=lambda one: self._agreeing(one, deleted), default=None)
        name = best.id if best else next(unused, self.names[-1])
        session = sessions.get(name) or Session.of(name, {}, [])
        keys = keys_in(session, self.parts)
        if name in self.names:  # the greetings may have come alone, before it had this name
            greetings = keys_in(Session.of(self.greeted, {}, []), self._greetings)
            for at, part in enumerate(self._greetings):
                keys[at] = keys[at] if session.counts[part.mark] else greetings[at]
        return name, [
            None if part.mark in deleted and part.tells else key for part, key in zip(self.parts, keys, strict=True)
        ]

    def _agreeing(self, session: Session, deleted: Collection[str]) -> int:
        return len(list(takewhile(lambda part: session.counts[part.mark] or part.mark in deleted, self.body)))

    def _goes_on(self, session: Session, deleted: Collection[str]) -> bool:
        agreeing, ending = self._agreeing(session, deleted), session.ending_in(session.said_in(self.parts))
        is_sent_again = agreeing == len(self.body) and (agreeing > 1 or session.id in self.names)
        is_last_turn_changed = agreeing > 1 and self.body[agreeing - 1].mark in session.said[-3:]
        is_continued = 0 in ending
        return is_sent_again or is_last_turn_changed or is_continued or max(agreeing, len(ending)) >= OPENING


def keys_in(session: Session, parts: Sequence[Part]) -> list[str | None]:
    """`None` for a part that the session has."""
    repeats, numbers = session.repeats_in(parts), Counter[str]()
    keys: list[str | None] = []
    for part in parts:
        held = session.counts[part.mark]
        number = numbers[part.mark] = max(numbers[part.mark], held if part in repeats else 0) + 1
        keys.append(key_of(session.id, part.mark, number) if number > held else None)
    return keys
