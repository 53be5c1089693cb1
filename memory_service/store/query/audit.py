"""Suspects, and the counts behind the indicators."""

from collections.abc import Sequence

from memory_service.store.query.builder import Builder, Statement
from memory_service.store.selection import Selection, Visibility


def suspect_gists(noise: Selection, by_sessions: Sequence[int], most: int) -> Statement:
    """What suspect records say, the likeliest first, unless one that says it was dismissed or is no longer noise.

    `by_sessions` is the weight of a prompt that occurs in one session, in two, and so on.
    """
    sql = Builder(noise)
    sessions = "count(DISTINCT m.session_id) FILTER (WHERE m.kind = 'user_prompt')"
    repeated = f"coalesce(({sql.value(by_sessions, 'integer[]')})[least({sessions}, {len(by_sessions):d})], 0)"
    return sql.done(f"""
        SELECT g.gist FROM (
            SELECT m.scope, m.gist, max(m.occurred_at) AS last_at,
                   100 - (100 - max(m.suspicion)) * (100 - {repeated}) / 100 AS weight
            FROM memories m WHERE {sql.in_scopes("m")} AND m.gist IS NOT NULL AND {sql.among("m", noise)}
            GROUP BY m.scope, m.gist) g
        WHERE g.weight > 0 AND {_unsettled(sql, "g", noise)} ORDER BY g.weight DESC, g.last_at DESC LIMIT {most:d}""")


def waiting(noise: Selection, most: int) -> Statement:
    """How many weighty suspects nobody has reviewed. The least weight is that of the index `memories_waiting`."""
    sql = Builder(noise)
    return sql.done(f"""
        SELECT count(*) FROM (
            SELECT 1 FROM (SELECT m.scope, m.gist FROM memories m
                         WHERE {sql.in_scopes("m")} AND m.suspicion >= 60 AND {sql.among("m", noise)}
                         GROUP BY m.scope, m.gist) g
            WHERE {_unsettled(sql, "g", noise)} LIMIT {most:d}) found""")


def copies(noise: Selection, gists: Sequence[int]) -> Statement:
    """For each gist, its newest record, how many records have it, and in how many sessions."""
    sql = Builder(noise)
    return sql.done(f"""
        SELECT (array_agg(m.id ORDER BY m.occurred_at DESC, m.id DESC))[1], g.scope, g.gist, count(*),
               count(DISTINCT m.session_id)
        FROM (SELECT s.scope, gist FROM totals s, unnest({sql.value(gists, "bigint[]")}) gist
              WHERE {sql.in_scopes("s")}) g
        JOIN memories m ON {sql.in_scope_of("m", "g")} AND m.gist = g.gist
        WHERE {sql.among("m", noise)} AND {_unsettled(sql, "g", noise)} GROUP BY g.scope, g.gist""")


def opened(noise: Selection, most: int) -> Statement:
    """The noise that investigators opened most, with its scope, its gist and how often."""
    sql = Builder(noise)
    return sql.done(f"""
        SELECT m.id, m.scope, m.gist, o.opened
        FROM reviews o JOIN memories m ON {sql.in_scope_of("m", "o")} AND m.id = o.memory
        WHERE {sql.in_scopes("o")} AND o.dismissed_at IS NULL AND {sql.among("m", noise)}
          AND {_unsettled(sql, "m", noise)}
        ORDER BY o.opened DESC, m.id DESC LIMIT {most:d}""")


def record_counts(selection: Selection) -> Statement:
    sql = Builder(selection)
    return sql.done(f"""
        SELECT m.scope, m.kind, m.tier, m.basis, m.visibility, count(*) FROM memories m
        WHERE {sql.in_scopes("m")} {sql.of_users("m", selection)}
        GROUP BY m.scope, m.kind, m.tier, m.basis, m.visibility""")


def corrections(selection: Selection) -> Statement:
    """Records that someone moved, counted by their first placement and their visibility now."""
    sql = Builder(selection)
    return sql.done(f"""
        SELECT p.basis, p.reason, p.kind, p.tier, m.visibility, count(*)
        FROM placements p JOIN memories m ON {sql.in_scope_of("m", "p")} AND m.id = p.memory
        WHERE {sql.in_scopes("p")} AND p.position = 1 AND m.basis = 'correction' {sql.of_users("m", selection)}
        GROUP BY p.basis, p.reason, p.kind, p.tier, m.visibility""")


def _unsettled(sql: Builder, g: str, noise: Selection) -> str:
    return f"""NOT EXISTS (
            SELECT FROM memories k
            WHERE {sql.in_scope_of("k", g)} AND k.gist = {g}.gist AND k.visibility & {Visibility.NOISE:d} = 0
              {sql.of_users("k", noise)})
        AND NOT EXISTS (
            SELECT FROM reviews r JOIN memories d ON {sql.in_scope_of("d", "r")} AND d.id = r.memory
            WHERE {sql.in_scope_of("r", g)} AND r.dismissed_at IS NOT NULL AND d.gist = {g}.gist
              {sql.of_users("d", noise)})"""
