"""The one query builder: every read of memories is written here, and run by `store/reads.py`.

Values are parameters. Shelves, models and limits are literals, because the planner must see them to take a partial
index. Statements that start from `totals s` run once for each scope; Citus can push that shape down to its shards.
"""

from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple
from uuid import UUID

from memory_service.protocol.recall import OutcomeFilter
from memory_service.recall.selection import Selection, Shelf, Trait

COLUMNS = """m.scope, m.id, m.kind, m.tier, m.tier_chosen, m.basis, m.reason, m.track, m.branch, m.tags, m.agent_id,
    m.principal, m.session_id, m.source, m.thought_type, m.metadata, m.checksum, m.superseded_by, m.fact_key,
    m.outcomes, m.series, m.occurred_at, m.created_at"""


class Statement(NamedTuple):
    text: str
    arguments: list[object]


class Scan(Enum):
    """How to find the nearest passages."""

    EXACT = auto()
    INDEX = auto()
    EXACT_BY_RECORD = auto()  # slower, but a record with many close passages cannot crowd out the others


class _Writer:
    """Gathers the parameters of one statement while its clauses are written."""

    def __init__(self, selection: Selection) -> None:
        self.arguments: list[object] = []
        self._scopes = selection.scopes
        self._scope_parameter = ""

    def value(self, value: object, sql_type: str) -> str:
        self.arguments.append(value)
        return f"${len(self.arguments)}::{sql_type}"

    def done(self, text: str) -> Statement:
        return Statement(text, self.arguments)

    def in_scopes(self, alias: str) -> str:
        if not self._scope_parameter:
            one = len(self._scopes) == 1
            value = self.value(self._scopes[0], "integer") if one else self.value(self._scopes, "integer[]")
            self._scope_parameter = value if one else f"ANY({value})"
        return f"{alias}.scope = {self._scope_parameter}"

    def in_scope_of(self, alias: str, outer: str) -> str:
        """Citus sends a statement to one shard only if each of its tables names the scope as a constant."""
        return self.in_scopes(alias) if len(self._scopes) == 1 else f"{alias}.scope = {outer}.scope"

    def matching(self, alias: str, side: Selection) -> str:
        """Conditions on a row of `memories`, for one of `Selection.sides`."""
        return _on_shelves(alias, side) + self.narrowing(alias, side)

    def narrowing(self, m: str, selection: Selection) -> str:
        conditions = [f"{m}.{column} = {self.value(value, 'text')}" for column, value in selection.equal]
        if selection.kinds:
            conditions.append(f"{m}.kind = ANY({self.value(selection.kinds, 'text[]')})")
        if selection.tiers:
            conditions.append(f"{m}.tier = ANY({self.value(selection.tiers, 'text[]')})")
        if selection.tags:
            conditions.append(f"{m}.tags @> {self.value(selection.tags, 'text[]')}")
        if selection.since:
            conditions.append(f"{m}.occurred_at >= {self.value(selection.since, 'timestamptz')}")
        if selection.until:
            conditions.append(f"{m}.occurred_at < {self.value(selection.until, 'timestamptz')}")
        if selection.outcome:
            conditions.append(_OUTCOMES[selection.outcome].format(m=m))
        if selection.trait:
            conditions.append(_TRAITS[selection.trait].format(m=m))
        return "".join(f" AND {condition}" for condition in conditions)

    def narrowing_through(self, alias: str, side: Selection) -> str:
        """The same, for a row of an index table. The shelf is named again so that a partial index can serve."""
        if not side.is_narrowed:
            return ""
        return f""" AND EXISTS (SELECT FROM memories m WHERE {self.in_scope_of("m", alias)} AND m.id = {alias}.memory
            AND {self.matching("m", side)})"""


_OUTCOMES = {
    OutcomeFilter.SUCCESS: "({m}.outcomes ->> 'successes')::bigint > 0",
    OutcomeFilter.FAILURE: "({m}.outcomes ->> 'failures')::bigint > 0",
    OutcomeFilter.ANY: "{m}.outcomes IS NOT NULL",
}
_LASTING = "({m}.tier = 'durable' OR {m}.kind = 'durable_memory')"
_TRAITS = {
    Trait.FACT: "{m}.fact_key IS NOT NULL",
    Trait.LASTING: f"{_LASTING} AND lower({{m}}.thought_type) IS DISTINCT FROM 'reference'",
    Trait.REFERENCE: f"{_LASTING} AND lower({{m}}.thought_type) = 'reference'",
    Trait.RESULT: f"NOT {_LASTING} AND {{m}}.kind = 'execution_fact' AND {{m}}.fact_key IS NULL",
    Trait.REPORT: f"NOT {_LASTING} AND {{m}}.kind = 'dispatch_summary'",
    Trait.MACHINERY: f"NOT {_LASTING} AND {{m}}.kind IN ('user_prompt', 'hook_event')",
}


def _shelf_list(selection: Selection) -> str:
    return ", ".join(str(int(shelf)) for shelf in selection.shelves)


def _on_shelves(alias: str, side: Selection) -> str:
    return (
        f"{alias}.shelf = 0" if side.is_ordinary else f"{alias}.shelf <> 0 AND {alias}.shelf IN ({_shelf_list(side)})"
    )


def records(selection: Selection, ids: Sequence[UUID], content_chars: int | None = None) -> Statement:
    """Those of these records that the selection holds, with at most so much of their content."""
    sql = _Writer(selection)
    content = "m.content" if content_chars is None else f"substr(m.content, 1, {sql.value(content_chars, 'integer')})"
    # `+ 0` keeps the planner off the partial indexes, which would read the whole project.
    return sql.done(f"""
        SELECT {COLUMNS}, {content} AS content FROM memories m
        WHERE {sql.in_scopes("m")} AND m.id = ANY({sql.value(ids, "uuid[]")})
          AND m.shelf + 0 IN ({_shelf_list(selection)}) {sql.narrowing("m", selection)}""")


def newest(selection: Selection, limit: int, before: tuple[datetime, UUID] | None = None) -> Statement:
    """The keys of the newest records, after a cursor."""
    sql = _Writer(selection)
    older = ""
    if before:
        older = f"AND (m.occurred_at, m.id) < ({sql.value(before[0], 'timestamptz')}, {sql.value(before[1], 'uuid')})"
    sides = " UNION ALL ".join(
        f"""SELECT found.* FROM totals s, LATERAL (
                SELECT m.occurred_at, m.id FROM memories m
                WHERE {sql.in_scope_of("m", "s")} AND {sql.matching("m", side)} {older}
                ORDER BY m.occurred_at DESC, m.id DESC LIMIT {limit:d}) found
            WHERE {sql.in_scopes("s")}"""
        for side in selection.sides()
    )
    return sql.done(f"SELECT * FROM ({sides}) sides ORDER BY occurred_at DESC, id DESC LIMIT {limit:d}")


def count(side: Selection, most: int) -> Statement:
    sql = _Writer(side)
    return sql.done(f"""
        SELECT count(*) FROM (
            SELECT 1 FROM memories m WHERE {sql.in_scopes("m")} AND {sql.matching("m", side)} LIMIT {most:d}) found""")


def size(selection: Selection) -> Statement:
    """How many records and words BM25 should reckon with. Noise counts only when it is asked for."""
    sql = _Writer(selection)
    sums = "records, words" if selection.is_ordinary else "records + shelved_records, words + shelved_words"
    return sql.done(f"SELECT {sums}, shelved_records FROM totals s WHERE {sql.in_scopes('s')}")


def postings(side: Selection, terms: Sequence[int], most: int) -> Statement:
    """For each scope and term, up to `most` records that hold it, packed as `keywords.POSTING`."""
    sql = _Writer(side)
    if side.is_ordinary:
        holders = f"""SELECT p.memory, p.count, p.length FROM postings p
            WHERE {sql.in_scope_of("p", "q")} AND p.term = q.term {sql.narrowing_through("p", side)}
            ORDER BY p.memory DESC LIMIT {most:d}"""
    else:
        holders = f"""SELECT w.memory, w.counts[array_position(w.terms, q.term)] AS count, w.length FROM word_lists w
            WHERE {sql.in_scope_of("w", "q")} AND {_on_shelves("w", side)} AND w.terms @> ARRAY[q.term]
              {sql.narrowing_through("w", side)} LIMIT {most:d}"""
    # Across shards, Citus allows the limit only when the terms come out of a subquery on a distributed table.
    asked = f"SELECT s.scope, unnest({sql.value(terms, 'bigint[]')}) AS term FROM totals s WHERE {sql.in_scopes('s')}"
    return sql.done(f"""
        SELECT q.term, string_agg(uuid_send(memory) || int2send(count) || int4send(length), '')
        FROM ({asked}) q, LATERAL ({holders}) holders GROUP BY q.scope, q.term""")


def postings_of(selection: Selection, ids: Sequence[UUID], terms: Sequence[int]) -> Statement:
    """The same for records already found, whichever of them a common term's `most` left out."""
    sql = _Writer(selection)
    return sql.done(f"""
        SELECT q.term, string_agg(
            uuid_send(w.memory) || int2send(w.counts[array_position(w.terms, q.term)]) || int4send(w.length), '')
        FROM word_lists w JOIN unnest({sql.value(terms, "bigint[]")}) q(term) ON q.term = ANY(w.terms)
        WHERE {sql.in_scopes("w")} AND w.memory = ANY({sql.value(ids, "uuid[]")}) GROUP BY w.scope, q.term""")


def nearest(side: Selection, model: int, dimensions: int, vector: object, scan: Scan, limit: int) -> Statement:
    """The passages nearest to a vector: record, span and negated cosine."""
    sql = _Writer(side)
    wanted = f"p.model = {model:d} AND {_on_shelves('p', side)} {sql.narrowing_through('p', side)}"
    if scan is Scan.INDEX:
        # With its scopes as literals, a large project gets a plan of its own, and not that of the average one.
        scopes = ", ".join(f"{scope:d}" for scope in side.scopes)
        distance = f"p.embedding::halfvec({dimensions:d}) <#> {sql.value(vector, 'halfvec')}"
        source = f"passages p WHERE p.scope IN ({scopes}) AND {wanted}"
    else:
        distance = f"p.embedding <#> {sql.value(vector, 'halfvec')}"
        source = f"passages p WHERE {sql.in_scopes('p')} AND {wanted} AND p.embedding IS NOT NULL"
    found = f"uuid_send(p.memory), p.start, p.stop, {distance} AS distance FROM {source}"
    if scan is Scan.EXACT_BY_RECORD:
        found = f"* FROM (SELECT DISTINCT ON (p.scope, p.memory) {found} ORDER BY p.scope, p.memory, distance) best"
    return sql.done(f"SELECT {found} ORDER BY distance LIMIT {limit:d}")


def times(selection: Selection, ids: Sequence[UUID]) -> Statement:
    sql = _Writer(selection)
    return sql.done(f"""
        SELECT uuid_send(m.id), date_part('epoch', m.occurred_at) FROM memories m
        WHERE {sql.in_scopes("m")} AND m.id = ANY({sql.value(ids, "uuid[]")})""")


def surroundings(selection: Selection, ids: Sequence[UUID], reach: int) -> Statement:
    """For each record, its session and the ordinary records just before and after it there, nearest first."""
    sql = _Writer(selection)
    ordinary = selection.sides()[0]
    assert ordinary.shelves == (Shelf.ORDINARY,)
    matching = sql.matching("n", ordinary)

    def packed(m: str) -> str:
        return f"uuid_send({m}.id) || timestamptz_send({m}.occurred_at) || int4send({m}.cues) || textsend({m}.tier)"

    def neighbours(comparison: str, order: str) -> str:
        return f"""ARRAY(SELECT {packed("n")} FROM memories n
            WHERE m.shelf = 0 AND {sql.in_scope_of("n", "m")} AND n.session_id = m.session_id AND {matching}
              AND (n.occurred_at, n.id) {comparison} (m.occurred_at, m.id)
            ORDER BY n.occurred_at {order}, n.id {order} LIMIT {reach:d})"""

    return sql.done(f"""
        SELECT {packed("m")}, CASE WHEN m.shelf = 0 THEN m.scope || ' ' || m.session_id END,
               {neighbours("<", "DESC")}, {neighbours(">", "ASC")}
        FROM memories m WHERE {sql.in_scopes("m")} AND m.id = ANY({sql.value(ids, "uuid[]")})""")


def holding_most(side: Selection, words: Sequence[Sequence[int]], most: int) -> Statement:
    """How many shelved records hold more than half of a few words, each given by its terms."""
    sql = _Writer(side)
    holds = [f"w.terms && {sql.value(terms, 'bigint[]')}" for terms in words]
    majorities = " OR ".join(f"({' AND '.join(group)})" for group in combinations(holds, len(holds) // 2 + 1))
    return sql.done(f"""
        SELECT count(*) FROM (
            SELECT 1 FROM word_lists w WHERE {sql.in_scopes("w")} AND {_on_shelves("w", side)} AND ({majorities})
            {sql.narrowing_through("w", side)} LIMIT {most:d}) found""")
