"""Keeping word lists, postings and totals in step. Call these in a transaction that holds the scope's lock."""

from collections.abc import Iterable
from uuid import UUID

from memory_service.recall import words
from memory_service.recall.selection import Shelf
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("word_index")


def growth(added: Iterable[tuple[Shelf, int]]) -> list[int]:
    """What records of these shelves and lengths add to the four columns of `totals`."""
    totals = [0, 0, 0, 0]
    for shelf, length in added:
        first = 0 if shelf is Shelf.ORDINARY else 2
        totals[first] += 1
        totals[first + 1] += length
    return totals


async def take_out(connection: Connection, scope: int, *ids: UUID) -> list[tuple[Shelf, words.WordList]]:
    """Remove records from the postings and the totals, and return what their word lists say."""
    rows = await connection.fetch(SQL["word_lists"], scope, ids)
    if posted := [(scope, row["memory"], row["terms"]) for row in rows if row["shelf"] == Shelf.ORDINARY]:
        await connection.executemany(SQL["drop_postings"], posted)
    taken = [(Shelf(row["shelf"]), words.WordList(row["terms"], row["counts"], row["length"])) for row in rows]
    lost = growth((shelf, word_list.length) for shelf, word_list in taken)
    await connection.execute(SQL["add_to_totals"], scope, *(-amount for amount in lost))
    return taken


async def reshelve(connection: Connection, scope: int, memory_id: UUID, shelf: Shelf) -> None:
    ((_, word_list),) = await take_out(connection, scope, memory_id)
    await _put_in(connection, scope, memory_id, shelf, word_list, tokeniser=None)


async def replace_words(connection: Connection, scope: int, memory_id: UUID, word_list: words.WordList) -> None:
    ((shelf, _),) = await take_out(connection, scope, memory_id)
    await _put_in(connection, scope, memory_id, shelf, word_list, words.VERSION)


async def _put_in(
    connection: Connection, scope: int, memory_id: UUID, shelf: Shelf, new: words.WordList, tokeniser: int | None
) -> None:
    await connection.execute(
        SQL["set_word_list"], scope, memory_id, shelf, new.length, new.terms, new.counts, tokeniser
    )
    if shelf is Shelf.ORDINARY:
        await connection.execute(SQL["add_postings"], scope, memory_id, new.length, new.terms, new.counts)
    await connection.execute(SQL["add_to_totals"], scope, *growth([(shelf, new.length)]))


async def outdated_scopes(connection: Connection) -> list[int]:
    return [row["scope"] for row in await connection.fetch(SQL["outdated_scopes"], words.VERSION)]


async def outdated_records(connection: Connection, scope: int, after: UUID) -> dict[UUID, str]:
    """The next few records that an older tokeniser indexed. When none is left, the scope is marked as current."""
    rows = await connection.fetch(SQL["outdated_records"], scope, after, words.VERSION)
    if not rows:
        await connection.execute(SQL["scope_is_current"], scope, words.VERSION)
    return {row["id"]: row["content"] for row in rows}
