"""Keeping word lists, postings and sizes in step. Call these in a transaction that holds the scope's lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple
from uuid import UUID

from memory_service.recall import words
from memory_service.store.records import Record, from_row
from memory_service.store.selection import Visibility
from memory_service.store.sql import Connection, Row, statements

SQL = statements("word_index")


class Indexed(NamedTuple):
    """How a record stands in the index."""

    user_id: str
    visibility: Visibility
    words: words.WordList


def growth(added: Iterable[Indexed], sign: int = 1) -> list[tuple[object, ...]]:
    """What these records add to `sizes`, column by column, for `unnest`."""
    by_user: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for user_id, visibility, word_list in added:
        first = 0 if visibility is Visibility.ORDINARY else 2
        by_user[user_id][first] += sign
        by_user[user_id][first + 1] += sign * word_list.length
    return list(zip(*((user_id, *sums) for user_id, sums in by_user.items()), strict=True))


async def take_out(connection: Connection, scope: int, *ids: UUID) -> list[Indexed]:
    """Remove records from the postings and the sizes, and return what their word lists say."""
    rows = await connection.fetch(SQL["word_lists"], scope, ids)
    ordinary = (row for row in rows if row["visibility"] == Visibility.ORDINARY)
    if posted := [(scope, row["memory"], row["terms"], row["user_id"]) for row in ordinary]:
        await connection.executemany(SQL["drop_postings"], posted)
    if taken := [Indexed(row["user_id"], Visibility(row["visibility"]), _word_list(row)) for row in rows]:
        await connection.execute(SQL["grow"], scope, *growth(taken, sign=-1))
    return taken


def _word_list(row: Row) -> words.WordList:
    """A record that was stored before there were places has all its terms in the first."""
    return words.WordList(row["terms"], row["counts"], row["places"] or [1] * len(row["terms"]), row["length"])


async def move(connection: Connection, scope: int, memory_id: UUID, user_id: str, visibility: Visibility) -> None:
    (before,) = await take_out(connection, scope, memory_id)
    await _put_in(connection, scope, memory_id, Indexed(user_id, visibility, before.words), rules=None)


async def replace_words(
    connection: Connection, scope: int, memory_id: UUID, word_list: words.WordList, rules: int
) -> None:
    (before,) = await take_out(connection, scope, memory_id)
    await _put_in(connection, scope, memory_id, before._replace(words=word_list), rules)
    await add_languages(connection, scope, word_list.languages)


async def add_languages(connection: Connection, scope: int, languages: Collection[str]) -> None:
    if languages:
        await connection.executemany(SQL["add_language"], [(scope, name) for name in sorted(languages)])


async def _put_in(connection: Connection, scope: int, memory_id: UUID, indexed: Indexed, rules: int | None) -> None:
    user_id, visibility, new = indexed
    lists = new.length, new.terms, new.counts, new.places
    await connection.execute(SQL["set_word_list"], scope, memory_id, visibility, *lists, rules, user_id)
    if visibility is Visibility.ORDINARY:
        await connection.execute(SQL["add_postings"], scope, memory_id, *lists, user_id)
    await connection.execute(SQL["grow"], scope, *growth([indexed]))


async def outdated_scopes(connection: Connection, rules: int) -> list[int]:
    return [row["scope"] for row in await connection.fetch(SQL["outdated_scopes"], rules)]


async def outdated_records(connection: Connection, scope: int, after: UUID, rules: int) -> list[Record]:
    """The next few records that older rules analysed. When none is left, the scope is marked as current."""
    rows = await connection.fetch(SQL["outdated_records"], scope, after, rules)
    if not rows:
        await connection.execute(SQL["scope_is_current"], scope, rules)
    return [from_row(row, project="") for row in rows]
