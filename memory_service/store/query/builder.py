"""Writing one statement: its parameters, and the conditions that a `Selection` stands for."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memory_service.store.filters import condition
from memory_service.store.selection import Selection

Position = tuple[datetime, UUID]


class Statement(NamedTuple):
    text: str
    arguments: list[object]


MANY_SCOPES = 32


def scope_condition(scopes: Sequence[int], value: Callable[[object, str], str]) -> str:
    """A condition on `{scope}`. The planner weighs each item of a list, so many that lie close are given as a range."""
    if len(scopes) == 1:
        return f"{{scope}} = {value(scopes[0], 'integer')}"
    if len(scopes) <= MANY_SCOPES or (last := max(scopes)) - (first := min(scopes)) >= 1.5 * len(scopes):
        return f"{{scope}} = ANY({value(scopes, 'integer[]')})"
    within = f"{{scope}} BETWEEN {first:d} AND {last:d}"  # as parameters, they would be planned for as a narrow range
    if last - first < len(scopes):
        return within
    return f"{within} AND {{scope}} <> ALL({value(sorted({*range(first, last)}.difference(scopes)), 'integer[]')})"


class Builder:
    """Collects the parameters of one statement while its clauses are written."""

    def __init__(self, selection: Selection) -> None:
        self.arguments: list[object] = []
        self._scopes = selection.scopes
        self._in_scopes = ""

    def value(self, value: object, sql_type: str) -> str:
        self.arguments.append(value)
        return f"${len(self.arguments)}::{sql_type}"

    def done(self, text: str) -> Statement:
        return Statement(text, self.arguments)

    def in_scopes(self, alias: str) -> str:
        self._in_scopes = self._in_scopes or scope_condition(self._scopes, self.value)
        return self._in_scopes.format(scope=f"{alias}.scope")

    def in_scope_of(self, alias: str, outer: str) -> str:
        """Citus sends a statement to one shard only if each of its tables names the scope as a constant."""
        return self.in_scopes(alias) if len(self._scopes) == 1 else f"{alias}.scope = {outer}.scope"

    def of_users(self, alias: str, selection: Selection) -> str:
        """Every statement passes through here, for each table that it finds records in."""
        if selection.users is None:
            return ""
        if len(selection.users) == 1:
            return f" AND {alias}.user_id = {self.value(selection.users[0], 'text')}"
        return f" AND {alias}.user_id = ANY({self.value(selection.users, 'text[]')})"

    def visible(self, alias: str, side: Selection) -> str:
        hidden = f"{alias}.visibility <> 0 AND {alias}.visibility IN ({_visibilities(side)})"
        return (f"{alias}.visibility = 0" if side.is_ordinary else hidden) + self.of_users(alias, side)

    def among(self, m: str, selection: Selection) -> str:
        """As `matching`, for any selection. `+ 0` keeps the planner off the partial indexes, which read everything."""
        visible = f"{m}.visibility + 0 IN ({_visibilities(selection)}){self.of_users(m, selection)}"
        return visible + self.narrowing(m, selection)

    def matching(self, alias: str, side: Selection) -> str:
        """Conditions on a row of `memories`, for one of `Selection.by_index`."""
        return self.visible(alias, side) + self.narrowing(alias, side)

    def narrowing(self, m: str, selection: Selection) -> str:
        if selection.copies_kept is None:
            return self._filters(m, selection)
        # `OFFSET 0` keeps each test a look-up in the index. As a join it would compare all pairs of copies.
        return f"""{self._filters(m, selection)} AND ({m}.id = ANY({self.value(selection.copies_kept, "uuid[]")})
            OR NOT EXISTS (SELECT {self.copies_of(m, selection)}
                AND (c.occurred_at, c.id) > ({m}.occurred_at, {m}.id) OFFSET 0))"""

    def beyond(self, position: Position | None, *, newest_first: bool) -> str:
        """The records `m` that follow a cursor, if there is one."""
        if position is None:
            return ""
        moment, memory_id = self.value(position[0], "timestamptz"), self.value(position[1], "uuid")
        return f"AND (m.occurred_at, m.id) {'<' if newest_first else '>'} ({moment}, {memory_id})"

    def copies_of(self, m: str, selection: Selection) -> str:
        """The records `c` that pass the filters and have the text, project, user, kind and visibility of this one."""
        return f"""FROM memories c WHERE {self.in_scope_of("c", m)} AND c.checksum = {m}.checksum
            AND c.visibility = {m}.visibility AND c.kind = {m}.kind AND c.user_id = {m}.user_id
            {self._filters("c", selection)}"""

    def _filters(self, m: str, selection: Selection) -> str:
        conditions = [condition(m, *given, self) for given in selection.filters.items()]
        if not selection.hides_nothing:  # the visibility of an expired record follows only a moment later
            conditions.append(f"({m}.expires_at IS NULL OR {m}.expires_at > now())")
        return "".join(f" AND {one}" for one in conditions)

    def narrowing_through(self, alias: str, side: Selection) -> str:
        """The same, for a row of an index table. The visibility is named again so that a partial index can serve."""
        if not side.is_narrowed:
            return ""
        return f""" AND EXISTS (SELECT FROM memories m WHERE {self.in_scope_of("m", alias)} AND m.id = {alias}.memory
            AND {self.matching("m", side)})"""


def _visibilities(selection: Selection) -> str:
    return ", ".join(str(int(visibility)) for visibility in selection.visibilities)
