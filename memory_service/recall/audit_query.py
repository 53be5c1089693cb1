"""The audit's reads of memories, written with the query builder. None of them reads any content."""

from collections.abc import Sequence

from memory_service.recall.query import Statement, _Writer
from memory_service.recall.selection import Selection, Shelf


def suspect_gists(noise: Selection, by_sessions: Sequence[int], most: int) -> Statement:
    """What suspect records say, the likeliest first, unless one that says it was dismissed or is no longer noise.

    `by_sessions` is the weight of a prompt that occurs in one session, in two, and so on.
    """
    sql = _Writer(noise)
    sessions = "count(DISTINCT m.session_id) FILTER (WHERE m.kind = 'user_prompt')"
    repeated = f"coalesce(({sql.value(by_sessions, 'integer[]')})[least({sessions}, {len(by_sessions):d})], 0)"
    return sql.done(f"""
        SELECT g.gist FROM (
            SELECT m.scope, m.gist, max(m.occurred_at) AS last_at,
                   100 - (100 - max(m.suspicion)) * (100 - {repeated}) / 100 AS weight
            FROM memories m WHERE {sql.in_scopes("m")} AND m.gist IS NOT NULL AND {_among(sql, noise)}
            GROUP BY m.scope, m.gist) g
        WHERE g.weight > 0 AND {_unsettled(sql, "g")} ORDER BY g.weight DESC, g.last_at DESC LIMIT {most:d}""")


def copies(noise: Selection, gists: Sequence[int]) -> Statement:
    """For each gist, its newest record, how many records have it, and in how many sessions."""
    sql = _Writer(noise)
    return sql.done(f"""
        SELECT (array_agg(m.id ORDER BY m.occurred_at DESC, m.id DESC))[1], g.scope, g.gist, count(*),
               count(DISTINCT m.session_id)
        FROM (SELECT s.scope, gist FROM totals s, unnest({sql.value(gists, "bigint[]")}) gist
              WHERE {sql.in_scopes("s")}) g
        JOIN memories m ON {sql.in_scope_of("m", "g")} AND m.gist = g.gist
        WHERE {_among(sql, noise)} AND {_unsettled(sql, "g")} GROUP BY g.scope, g.gist""")


def opened(noise: Selection, most: int) -> Statement:
    """The noise that investigators opened most, with its scope, its gist and how often."""
    sql = _Writer(noise)
    return sql.done(f"""
        SELECT m.id, m.scope, m.gist, o.opened
        FROM reviews o JOIN memories m ON {sql.in_scope_of("m", "o")} AND m.id = o.memory
        WHERE {sql.in_scopes("o")} AND o.dismissed_at IS NULL AND {_among(sql, noise)} AND {_unsettled(sql, "m")}
        ORDER BY o.opened DESC, m.id DESC LIMIT {most:d}""")


def census(selection: Selection) -> Statement:
    sql = _Writer(selection)
    return sql.done(f"""
        SELECT m.scope, m.kind, m.tier, m.basis, m.shelf, count(*) FROM memories m
        WHERE {sql.in_scopes("m")} GROUP BY m.scope, m.kind, m.tier, m.basis, m.shelf""")


def corrections(selection: Selection) -> Statement:
    """Records that someone moved, counted by their first placement and the shelf that they are on now."""
    sql = _Writer(selection)
    return sql.done(f"""
        SELECT p.basis, p.reason, p.kind, p.tier, m.shelf, count(*)
        FROM placements p JOIN memories m ON {sql.in_scope_of("m", "p")} AND m.id = p.memory
        WHERE {sql.in_scopes("p")} AND p.position = 1 AND m.basis = 'correction'
        GROUP BY p.basis, p.reason, p.kind, p.tier, m.shelf""")


def _among(sql: _Writer, noise: Selection) -> str:
    # `+ 0` keeps the planner off the indexes of the shelves, through which it would read every row.
    shelves = ", ".join(f"{shelf:d}" for shelf in noise.shelves)
    return f"m.shelf + 0 IN ({shelves}) {sql.narrowing('m', noise)}"


def _unsettled(sql: _Writer, g: str) -> str:
    return f"""NOT EXISTS (
            SELECT FROM memories k
            WHERE {sql.in_scope_of("k", g)} AND k.gist = {g}.gist AND k.shelf & {Shelf.NOISE:d} = 0)
        AND NOT EXISTS (
            SELECT FROM reviews r JOIN memories d ON {sql.in_scope_of("d", "r")} AND d.id = r.memory
            WHERE {sql.in_scope_of("r", g)} AND r.dismissed_at IS NOT NULL AND d.gist = {g}.gist)"""
