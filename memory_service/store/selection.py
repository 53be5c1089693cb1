"""Which records a read may see. With `query`, which writes it as SQL, the only place that hides noise
and other users' records.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any, Self
from uuid import UUID

from memory_service.protocol.kinds import NOISE_KINDS
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import Filters, Narrowing
from memory_service.store.filters import normalised
from memory_service.store.scopes import Users

_NARROWING = [name for name in Narrowing.__struct_fields__ if name not in ("project", "projects", "user_id")]


class Visibility(IntEnum):
    """Whether ordinary recall sees a record, or why not. Hidden ones have their own indexes, so they slow nothing."""

    ORDINARY = 0
    NOISE = 1
    SUPERSEDED = 2
    SUPERSEDED_NOISE = NOISE | SUPERSEDED
    EXPIRED = 4

    @classmethod
    def of(cls, memory: Memory) -> "Visibility":
        if memory.expires_at and memory.expires_at <= datetime.now(UTC):
            return cls.EXPIRED
        return cls(cls.NOISE * memory.noise + cls.SUPERSEDED * (memory.superseded_by is not None))


@dataclass(frozen=True, slots=True)
class Selection:
    """Normalised filters over the scopes that a caller may read."""

    scopes: tuple[int, ...]
    users: Users
    visibilities: tuple[Visibility, ...] = (Visibility.ORDINARY,)
    filters: Mapping[str, Any] = field(default_factory=dict)
    copies_kept: tuple[UUID, ...] | None = None  # if given, it holds only these and the newest copy of each text
    hides_nothing: bool = False  # not even what has expired, or a shared fact behind a user's own

    @classmethod
    def of(cls, filters: Filters, scopes: list[int], users: Users) -> Self:
        wants_noise = filters.include_noise
        if wants_noise is None:
            wants_noise = not NOISE_KINDS.isdisjoint(filters.kinds or ())
        allowed = Visibility.NOISE * wants_noise + Visibility.SUPERSEDED * filters.include_superseded
        given = {name: value for name in _NARROWING if (value := getattr(filters, name)) is not None}
        return cls(
            tuple(scopes),
            users,
            tuple(visibility for visibility in Visibility if visibility & allowed == visibility),
            {name: stored for name, value in given.items() if (stored := normalised(name, value))},
        )

    @classmethod
    def everything(cls, scopes: list[int], users: Users) -> Self:
        """For reading records by their ids, which hides nothing of these users'."""
        return cls(tuple(scopes), users, tuple(Visibility), hides_nothing=True)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.filters) or self.copies_kept is not None

    @property
    def is_ordinary(self) -> bool:
        return self.visibilities == (Visibility.ORDINARY,)

    @property
    def includes_noise(self) -> bool:
        return Visibility.NOISE in self.visibilities

    def its_noise(self) -> Self:
        """The noise that passes the same filters."""
        current = self.unexpired()
        noise = dict.fromkeys(Visibility(visibility | Visibility.NOISE) for visibility in current.visibilities)
        return replace(current, visibilities=tuple(noise))

    def unexpired(self) -> Self:
        current = tuple(one for one in self.visibilities if one is not Visibility.EXPIRED)
        return replace(self, visibilities=current, hides_nothing=False)

    def where(self, **filters: object) -> Self:
        given = {name: value for name, value in filters.items() if value is not None}
        return replace(self, filters={**self.filters, **given})

    def without_copies(self, but: Iterable[UUID] = ()) -> Self:
        return replace(self, copies_kept=tuple(but))

    def during(self, start: datetime, end: datetime) -> Self:
        return self.where(
            since=max(start, self.filters.get("since", start)), until=min(end, self.filters.get("until", end))
        )

    def by_index(self) -> list[Self]:
        """The same records as one or two selections, each of which one partial index can serve."""
        if self.is_ordinary:
            return [self]
        ordinary = tuple(visibility for visibility in self.visibilities if visibility is Visibility.ORDINARY)
        hidden = tuple(visibility for visibility in self.visibilities if visibility is not Visibility.ORDINARY)
        return [replace(self, visibilities=visibilities) for visibilities in (ordinary, hidden) if visibilities]

    def in_order(self) -> list[Self]:
        """Likewise, for each user apart, so that an index also gives each of them in order of time."""
        return [
            replace(side, users=(user,)) for side in self.by_index() for user in self.users or ()
        ] or self.by_index()
