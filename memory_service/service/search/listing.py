"""Records that a query asks for by their time alone, as in "what did we do on 8 March?"."""

from typing import NamedTuple

from memory_service.protocol.base import Notice
from memory_service.recall import ranking
from memory_service.recall.periods import Period
from memory_service.recall.ranking import Ranked
from memory_service.store import reads
from memory_service.store.filters import Trait
from memory_service.store.query import Position
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

MOST_SESSIONS = 200

# A session is best told by its last answer, then by its last commit or report, then by anything.
_TELLING_LAST = (None, Trait.WORK, Trait.ANSWER_OR_PLAN)


class Listing(NamedTuple):
    """The first of the records stand for the `sessions`, one each, so that a busy session hides no other."""

    ranked: list[Ranked]
    sessions: int = 0


async def newest(connection: Connection, selection: Selection, limit: int) -> list[Ranked]:
    positions = await reads.newest(connection, selection.without_copies(), limit)
    ranked = [ranking.listed(key.bytes, at) for at, key in positions]
    return ranking.folded(ranked, await reads.copied(connection, selection, (one.id for one in ranked)))


async def of_period(connection: Connection, selection: Selection, period: Period, limit: int) -> Listing:
    """Of a date without a year, the latest that holds anything."""
    for span in period.spans:
        during = selection.during(*span)
        if others := await newest(connection, during, limit):
            last: dict[tuple[int, str], Position] = {}
            for trait in _TELLING_LAST:
                last |= await reads.latest_of_sessions(connection, during.where(trait=trait), MOST_SESSIONS)
            heads = [ranking.listed(key.bytes, at) for at, key in sorted(last.values(), reverse=True)[:MOST_SESSIONS]]
            copied = await reads.copied(connection, during, (one.id for one in [*heads, *others]))
            # Two sessions that ended in the same words are still two.
            counts = {key: count for keys, count in copied for key in keys}
            ids = {one.id for one in heads}
            rest = [one for one in ranking.folded([*heads, *others], copied) if one.id not in ids]
            return Listing([*(one._replace(copies=counts.get(one.id, 1)) for one in heads), *rest], len(heads))
    return Listing([])


async def if_empty(connection: Connection, selection: Selection, period: Period) -> Notice | None:
    if await reads.newest(connection, selection.during(*period.spans[0]), 1):
        return None
    return Notice("empty_period", f"Nothing is recorded {period}{' under these filters' * selection.is_narrowed}.")


def more_sessions(count: int) -> Notice:
    return Notice("more_sessions", f"Sessions of that period that did not fit: {count}. The list of sessions has all.")
