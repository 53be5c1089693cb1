"""Sessions, and the first and last records of each."""

from collections.abc import Sequence

from memory_service.store.filters import Trait, condition
from memory_service.store.query.builder import Builder, Position, Statement
from memory_service.store.selection import Selection, Visibility


def latest(selection: Selection, limit: int, before: Position | None = None) -> Statement:
    """The last record of each session, the newest first, after a cursor."""
    sql = Builder(selection)
    older = sql.beyond(before, newest_first=True)
    # `OFFSET 0` keeps each test a look-up in the session's index. As a join it would compare all pairs of a session.
    is_last = "".join(
        f""" AND NOT EXISTS (SELECT FROM memories n WHERE {sql.in_scope_of("n", "m")} AND n.session_id = m.session_id
            AND (n.occurred_at, n.id) > (m.occurred_at, m.id) AND {sql.matching("n", side)} OFFSET 0)"""
        for side in selection.by_index()
    )
    sides = " UNION ALL ".join(
        f"""SELECT found.* FROM totals s, LATERAL (
                SELECT m.occurred_at, m.id, m.scope, m.session_id FROM memories m
                WHERE {sql.in_scope_of("m", "s")} AND m.session_id IS NOT NULL AND {sql.matching("m", side)}
                  {older} {is_last}
                ORDER BY m.occurred_at DESC, m.id DESC LIMIT {limit:d}) found
            WHERE {sql.in_scopes("s")}"""
        for side in selection.in_order()
    )
    return sql.done(f"SELECT * FROM ({sides}) sides ORDER BY occurred_at DESC, id DESC LIMIT {limit:d}")


def of_each(
    selection: Selection, sessions: Sequence[str], limit: int, *, newest_first: bool, beyond: Position | None = None
) -> Statement:
    """Up to `limit` records of each session and side: its first or its last, or those next to a position."""
    sql = Builder(selection)
    order = "DESC" if newest_first else "ASC"
    further = sql.beyond(beyond, newest_first=newest_first)
    asked = f"SELECT s.scope, unnest({sql.value(sessions, 'text[]')}) AS id FROM totals s WHERE {sql.in_scopes('s')}"
    sides = " UNION ALL ".join(
        f"""SELECT found.* FROM ({asked}) q, LATERAL (
                SELECT m.occurred_at, m.id FROM memories m
                WHERE {sql.in_scope_of("m", "q")} AND m.session_id = q.id AND {sql.matching("m", side)} {further}
                ORDER BY m.occurred_at {order}, m.id {order} LIMIT {limit:d}) found"""
        for side in selection.by_index()
    )
    return sql.done(f"SELECT * FROM ({sides}) sides ORDER BY occurred_at {order}, id {order}")


def sessions(selection: Selection, *, counted: bool = False) -> Statement:
    """Each scope and session; if `counted`, with its prompts, failures, ordinary records and noise."""
    sql = Builder(selection)
    failed = condition("m", "trait", Trait.FAILED, sql)
    tests = ["m.kind = 'user_prompt'", failed, "m.visibility = 0", f"m.visibility & {Visibility.NOISE:d} <> 0"]
    counts = "".join(f", count(*) FILTER (WHERE {test})" for test in tests if counted)
    sides = " OR ".join(f"({sql.matching('m', side)})" for side in selection.by_index())
    return sql.done(f"""
        SELECT m.scope, m.session_id {counts} FROM memories m
        WHERE {sql.in_scopes("m")} AND m.session_id IS NOT NULL AND ({sides}) GROUP BY m.scope, m.session_id""")
