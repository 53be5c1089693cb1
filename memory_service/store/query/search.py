"""What a search reads: words, vectors, and what surrounds its candidates."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import combinations
from typing import Any
from uuid import UUID

from memory_service.store.query.builder import MANY_SCOPES, Builder, Statement, scope_condition
from memory_service.store.selection import Selection, Visibility


class Scan(Enum):
    """How to find the nearest passages."""

    EXACT = auto()
    INDEX = auto()
    FURTHER_IN_INDEX = auto()  # a large index must be followed further to miss as little
    EXACT_BY_RECORD = auto()  # slower, but a record with many close passages cannot crowd out the others


_FURTHER = 3

_POSTINGS = "string_agg(uuid_send(memory) || int2send(count) || int4send(length) || int8send(places), '')"


_COUNT = "w.counts[array_position(w.terms, q.term)]"


_PLACES = "coalesce(w.places[array_position(w.terms, q.term)], 1)"


_MAY_BE_A_TURN = "{m}.visibility = 0 AND {m}.kind = 'durable_memory' AND {m}.thought_type IS NULL"


def size(selection: Selection) -> Statement:
    """How many records and words BM25 should reckon with. Noise counts only when it is asked for."""
    sql = Builder(selection)
    counted = ("records", "words") if selection.is_ordinary else ("records + hidden_records", "words + hidden_words")
    sums = ", ".join(f"coalesce(sum({one}), 0)::bigint AS c{at}" for at, one in enumerate((*counted, "hidden_records")))
    return sql.done(f"""
        SELECT *, ARRAY(SELECT DISTINCT unnest(languages) FROM totals s
                        WHERE {sql.in_scopes("s")} AND languages <> '{{}}' ORDER BY 1)
        FROM (SELECT {sums} FROM sizes z WHERE {sql.in_scopes("z")} {sql.of_users("z", selection)}) z""")


def postings(side: Selection, terms: Sequence[int], most: int) -> Statement:
    """For each scope and term, up to `most` records that hold it, packed as `keywords.POSTING`."""
    if side.is_ordinary and len(side.scopes) > max(MANY_SCOPES, len(terms)):
        return _postings_across(side, terms, most)
    sql = Builder(side)
    if side.is_ordinary:
        holders = f"""SELECT p.memory, p.count, p.length, p.places FROM postings p
            WHERE {sql.in_scope_of("p", "q")} AND p.term = q.term {sql.of_users("p", side)}
              {sql.narrowing_through("p", side)} ORDER BY p.user_id DESC, p.memory DESC LIMIT {most:d}"""
    else:
        holders = f"""SELECT w.memory, {_COUNT} AS count, w.length, {_PLACES} AS places FROM word_lists w
            WHERE {sql.in_scope_of("w", "q")} AND {sql.visible("w", side)} AND w.terms @> ARRAY[q.term]
              {sql.narrowing_through("w", side)} LIMIT {most:d}"""
    # Across shards, Citus allows the limit only when the terms come out of a subquery on a distributed table.
    asked = f"SELECT s.scope, unnest({sql.value(terms, 'bigint[]')}) AS term FROM totals s WHERE {sql.in_scopes('s')}"
    return sql.done(f"""
        SELECT q.term, {_POSTINGS} FROM ({asked}) q, LATERAL ({holders}) holders GROUP BY q.scope, q.term""")


def _postings_across(side: Selection, terms: Sequence[int], most: int) -> Statement:
    """In many projects, `most` is for all of them together, and the newest projects come first."""
    sql = Builder(side)
    wanted = f"{sql.in_scopes('p')} {sql.of_users('p', side)} {sql.narrowing_through('p', side)}"
    each = (
        f"""(SELECT p.term, p.memory, p.count, p.length, p.places FROM postings p
            WHERE p.term = {sql.value(term, "bigint")} AND {wanted}
            ORDER BY p.scope DESC, p.user_id DESC, p.memory DESC LIMIT {most:d})"""
        for term in terms
    )
    return sql.done(f"SELECT term, {_POSTINGS} FROM ({' UNION ALL '.join(each)}) holders GROUP BY term")


def postings_of(selection: Selection, ids: Sequence[UUID], terms: Sequence[int]) -> Statement:
    """The same for records already found, whichever of them a common term's `most` left out."""
    sql = Builder(selection)
    return sql.done(f"""
        SELECT q.term, string_agg(
            uuid_send(w.memory) || int2send({_COUNT}) || int4send(w.length) || int8send({_PLACES}), '')
        FROM word_lists w JOIN unnest({sql.value(terms, "bigint[]")}) q(term) ON q.term = ANY(w.terms)
        WHERE {sql.in_scopes("w")} AND w.memory = ANY({sql.value(ids, "uuid[]")}) {sql.of_users("w", selection)}
        GROUP BY w.scope, q.term""")


def nearest(side: Selection, model: int, dimensions: int, vector: object, scan: Scan, limit: int) -> Statement:
    """The passages nearest to a vector: record, place, start and negated cosine."""
    sql = Builder(side)
    wanted = f"p.model = {model:d} AND {sql.visible('p', side)} {sql.narrowing_through('p', side)}"
    if scan in (Scan.INDEX, Scan.FURTHER_IN_INDEX):
        # With its scopes as literals, a large project gets a plan of its own, and not that of the average one.
        scopes = scope_condition(side.scopes, _literal).format(scope="p.scope")
        distance = f"p.embedding::halfvec({dimensions:d}) <#> {sql.value(vector, 'halfvec')}"
        source = f"passages p WHERE {scopes} AND {wanted}"
    else:
        distance = f"p.embedding <#> {sql.value(vector, 'halfvec')}"
        source = f"passages p WHERE {sql.in_scopes('p')} AND {wanted} AND p.embedding IS NOT NULL"
    found = f"uuid_send(p.memory), p.place, p.start, {distance} AS distance FROM {source}"
    if scan is Scan.EXACT_BY_RECORD:
        found = f"* FROM (SELECT DISTINCT ON (p.scope, p.memory) {found} ORDER BY p.scope, p.memory, distance) best"
    if scan is Scan.FURTHER_IN_INDEX:  # the index gives only a rough order, and `+ 0` has it sorted again
        further = f"SELECT {found} ORDER BY distance LIMIT {_FURTHER * limit:d}"
        return sql.done(f"SELECT * FROM ({further}) further ORDER BY distance + 0 LIMIT {limit:d}")
    return sql.done(f"SELECT {found} ORDER BY distance LIMIT {limit:d}")


def _literal(numbers: Any, sql_type: str) -> str:
    return f"{numbers:d}" if isinstance(numbers, int) else f"ARRAY{[*numbers]}::{sql_type}"


def times(selection: Selection, ids: Sequence[UUID]) -> Statement:
    sql = Builder(selection)
    return sql.done(f"""
        SELECT uuid_send(m.id), date_part('epoch', m.occurred_at) FROM memories m
        WHERE {sql.in_scopes("m")} AND m.id = ANY({sql.value(ids, "uuid[]")})""")


def surroundings(selection: Selection, ids: Sequence[UUID], reach: int) -> Statement:
    """For each record, what it is and, in a conversation, the turns just before and after it, nearest first."""
    sql = Builder(selection)
    ordinary = selection.by_index()[0]
    assert ordinary.visibilities == (Visibility.ORDINARY,)
    matching = sql.matching("n", ordinary)

    def packed(m: str) -> str:
        return f"uuid_send({m}.id) || timestamptz_send({m}.occurred_at) || int4send({m}.cues) || textsend({m}.tier)"

    def neighbours(comparison: str, order: str) -> str:
        return f"""ARRAY(SELECT {packed("n")} FROM memories n
            WHERE {_MAY_BE_A_TURN.format(m="m")} AND {_MAY_BE_A_TURN.format(m="n")}
              AND {sql.in_scope_of("n", "m")} AND n.session_id = m.session_id AND n.user_id = m.user_id AND {matching}
              AND (n.occurred_at, n.id) {comparison} (m.occurred_at, m.id)
            ORDER BY n.occurred_at {order}, n.id {order} LIMIT {reach:d})"""

    return sql.done(f"""
        SELECT {packed("m")}, m.kind, lower(m.thought_type), m.session_id,
               CASE WHEN {_MAY_BE_A_TURN.format(m="m")} THEN m.scope || ' ' || m.user_id || ' ' || m.session_id END,
               {neighbours("<", "DESC")}, {neighbours(">", "ASC")},
               EXISTS (SELECT {sql.copies_of("m", selection)} AND c.id <> m.id OFFSET 0), m.source
        FROM memories m WHERE {sql.in_scopes("m")} AND m.id = ANY({sql.value(ids, "uuid[]")})""")


def copied(selection: Selection, ids: Sequence[UUID]) -> Statement:
    """Those of these records that are copies of each other, together, and how many such copies there are in all."""
    sql = Builder(selection)
    return sql.done(f"""
        SELECT g.keys, (SELECT count(*) {sql.copies_of("g", selection)}) FROM (
            SELECT m.scope, m.checksum, m.kind, m.visibility, m.user_id, array_agg(uuid_send(m.id)) AS keys
            FROM memories m WHERE {sql.in_scopes("m")} AND m.id = ANY({sql.value(ids, "uuid[]")})
            GROUP BY m.scope, m.checksum, m.kind, m.visibility, m.user_id) g""")


def holding_most(side: Selection, words: Sequence[Sequence[int]], most: int) -> Statement:
    """How many hidden records hold more than half of a few words, each given by its terms."""
    sql = Builder(side)
    holds = [f"w.terms && {sql.value(terms, 'bigint[]')}" for terms in words]
    majorities = " OR ".join(f"({' AND '.join(group)})" for group in combinations(holds, len(holds) // 2 + 1))
    return sql.done(f"""
        SELECT count(*) FROM (
            SELECT 1 FROM word_lists w WHERE {sql.in_scopes("w")} AND {sql.visible("w", side)} AND ({majorities})
            {sql.narrowing_through("w", side)} LIMIT {most:d}) found""")
