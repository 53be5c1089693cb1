"""Records by their ids, and in order of time."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from memory_service.store.filters import Section
from memory_service.store.query.builder import Builder, Position, Statement
from memory_service.store.scopes import SHARED
from memory_service.store.selection import Selection

COLUMNS = """m.scope, m.id, m.kind, m.tier, m.tier_chosen, m.basis, m.reason, m.track, m.branch, m.tags, m.agent_id,
    m.principal, m.session_id, m.source, m.thought_type, m.metadata, m.checksum, m.superseded_by, m.fact_key,
    m.outcomes, m.series, m.occurred_at, m.created_at, m.user_id, m.expires_at, m.cuts,
    m.prompt, m.prompt_id, m.prompted_at, m.request, m.request_id"""


def records(selection: Selection, ids: Sequence[UUID], content_chars: int | None = None) -> Statement:
    """Those of these records that the selection holds, with at most so much of their content."""
    sql = Builder(selection)
    content = "m.content" if content_chars is None else f"substr(m.content, 1, {sql.value(content_chars, 'integer')})"
    return sql.done(f"""
        SELECT {COLUMNS}, {content} AS content FROM memories m
        WHERE {sql.in_scopes("m")} AND m.id = ANY({sql.value(ids, "uuid[]")})
          AND {sql.among("m", selection)} {_not_overridden(sql, selection)}""")


def _not_overridden(sql: Builder, selection: Selection) -> str:
    """In recall, a user's own fact takes the place of a shared one with that key."""
    own = [user for user in selection.users or () if user != SHARED]
    if not own or selection.hides_nothing:
        return ""
    return f"""AND (m.fact_key IS NULL OR m.user_id <> '' OR NOT EXISTS (
        SELECT FROM facts f WHERE {sql.in_scope_of("f", "m")} AND f.user_id = {sql.value(own[0], "text")}
          AND f.key = m.fact_key COLLATE "C" AND f.valid_to IS NULL))"""


def newest(selection: Selection, limit: int, before: Position | None = None) -> Statement:
    """The keys of the newest records, after a cursor."""
    sql = Builder(selection)
    older = sql.beyond(before, newest_first=True)
    sides = " UNION ALL ".join(
        f"""SELECT found.* FROM totals s, LATERAL (
                SELECT m.occurred_at, m.id FROM memories m
                WHERE {sql.in_scope_of("m", "s")} AND {sql.matching("m", side)} {older}
                ORDER BY m.occurred_at DESC, m.id DESC LIMIT {limit:d}) found
            WHERE {sql.in_scopes("s")}"""
        for side in selection.in_order()
    )
    return sql.done(f"SELECT * FROM ({sides}) sides ORDER BY occurred_at DESC, id DESC LIMIT {limit:d}")


def newest_by_section(selection: Selection, most: Mapping[Section, int]) -> Statement:
    """The section and the id of the newest records: for each scope and side, at most so many of each section."""
    sql = Builder(selection)
    names, limits = sql.value(list(most), "text[]"), sql.value(list(most.values()), "integer[]")
    asked = f"SELECT s.scope, unnest({names}) AS section, unnest({limits}) AS most FROM totals s"
    # As a range, the section is part of the order, and only the index of sections gives that.
    sides = " UNION ALL ".join(
        f"""SELECT found.* FROM ({asked} WHERE {sql.in_scopes("s")}) q, LATERAL (
                SELECT m.section, m.id, m.occurred_at FROM memories m
                WHERE {sql.in_scope_of("m", "q")} AND m.section BETWEEN q.section AND q.section
                  AND {sql.matching("m", side)}
                ORDER BY m.section DESC, m.occurred_at DESC, m.id DESC LIMIT q.most) found"""
        for side in selection.in_order()
    )
    return sql.done(f"SELECT * FROM ({sides}) sides ORDER BY occurred_at DESC, id DESC")


def count(side: Selection, most: int) -> Statement:
    sql = Builder(side)
    return sql.done(f"""
        SELECT count(*) FROM (
            SELECT 1 FROM memories m WHERE {sql.in_scopes("m")} AND {sql.matching("m", side)} LIMIT {most:d}) found""")
