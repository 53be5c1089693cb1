"""What each filter means in SQL. One that is not named here is compared with the column of its name."""

from collections.abc import Callable
from decimal import Decimal
from enum import Enum, StrEnum, auto
from functools import partial
from typing import Any, NamedTuple, Protocol

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner
from memory_service.protocol import jsontext, limits
from memory_service.protocol.errors import invalid
from memory_service.protocol.recall import OutcomeFilter
from memory_service.recall.turns import FAILED_CALL, FIRST_LINE_CHARS, SHIPPED, WORK


class Section(StrEnum):
    """Where a briefing shows a record. The column of that name says which records belong to each."""

    RULE = auto()
    FACT = auto()
    LASTING = auto()
    MESSAGE = auto()  # of a conversation with an application
    WORK = auto()
    RUN = auto()  # with a verdict
    CHOICE = auto()
    RESULT = auto()
    REPORT = auto()
    REFERENCE = auto()
    NOISE = auto()


class Trait(Enum):
    """What a search, or a view of a session, looks for in records."""

    ANSWER_OR_PLAN = auto()
    SHIPPED = auto()  # a commit or a pull request
    WORK = auto()  # what a session can be outlined from
    SAID = auto()  # anything but tool calls and other events
    DECISION = auto()
    RULE = auto()  # taken from a prompt
    FAILED = auto()  # a run or a tool call
    NOTABLE = auto()  # said, failed, or the start of a session
    DISMISSED = auto()
    EXCHANGED = auto()  # said, and not by a sub-agent
    SHORT_ANSWER = auto()


_OUTCOMES = {
    OutcomeFilter.SUCCESS: "({m}.outcomes ->> 'successes')::bigint > 0",
    OutcomeFilter.FAILURE: "({m}.outcomes ->> 'failures')::bigint > 0",
    OutcomeFilter.ANY: "{m}.outcomes IS NOT NULL",
}
_TYPE = "coalesce(lower({m}.thought_type), '')"
_OUTCOME = "coalesce({m}.metadata ->> 'outcome', '')"
_SAID = "({m}.kind <> 'hook_event' OR {m}.metadata ->> 'ends_turn' = 'true')"
_FAILED = f"""({{m}}.kind = 'execution_fact' AND {_OUTCOME} = 'failure' OR {{m}}.kind = 'hook_event'
    AND split_part(substr({{m}}.content, 1, {FIRST_LINE_CHARS}), chr(10), 1) ~ '{FAILED_CALL}')"""

_TRAITS = {
    # `superseded_by` is named for the sake of the index of durable memories.
    Trait.DECISION: "{m}.kind = 'durable_memory' AND {m}.superseded_by IS NULL AND {m}.tier = 'durable'"
    " AND lower({m}.thought_type) IS DISTINCT FROM 'reference' AND {m}.source IS DISTINCT FROM 'rule:quoted'",
    Trait.RULE: "{m}.source IN ('rule:quoted', 'rule:reworded')",  # as in the index `memories_rules`
    Trait.ANSWER_OR_PLAN: f"{_TYPE} IN ('handoff', 'changes', 'plan')",
    Trait.SHIPPED: f"{_TYPE} IN {SHIPPED}",
    Trait.WORK: f"({{m}}.kind = 'dispatch_summary' OR {_TYPE} IN {WORK})",
    Trait.SAID: _SAID,
    Trait.EXCHANGED: f"{_SAID} AND {_TYPE} <> 'dispatch'",
    Trait.SHORT_ANSWER: "{m}.metadata ->> 'ends_turn' = 'true'",
    Trait.FAILED: _FAILED,
    Trait.NOTABLE: f"""({_SAID} OR {_FAILED}
        OR EXISTS (SELECT FROM told x WHERE {{x_in_scope}} AND x.memory = {{m}}.id))""",
    Trait.DISMISSED: """EXISTS (
        SELECT FROM reviews x WHERE {x_in_scope} AND x.memory = {m}.id AND x.dismissed_at IS NOT NULL)""",
}


class Filter(NamedTuple):
    """`normalised` spells a caller's value as it is stored. In a condition, `{m}` is the record."""

    condition: str
    sql_type: str = "text"
    normalised: Callable[[Any], object] = lambda value: value


class Mention(NamedTuple):
    """A record that has a term of each of these words, or whose session's id begins with the text."""

    text: str
    words: list[tuple[int, ...]]


_FILTERS = {
    "track": Filter("{m}.track = {value}", normalised=partial(names.slug, "track")),
    "branch": Filter("{m}.branch = {value}", normalised=names.branch),
    "agent_id": Filter("{m}.agent_id = {value}", normalised=names.agent),
    "kinds": Filter("{m}.kind = ANY({value})", "text[]"),
    "tiers": Filter("{m}.tier = ANY({value})", "text[]"),
    "tags": Filter("{m}.tags @> {value}", "text[]", lambda given: tags.read(given, Cleaner())),
    "since": Filter("{m}.occurred_at >= {value}", "timestamptz"),
    "path": Filter("starts_with({m}.metadata #>> '{{ingest,document,path}}' || '/', {value})"),
    "own_to": Filter("coalesce(nullif({m}.user_id, ''), {m}.principal COLLATE \"C\") = {value}"),
    "ids": Filter("{m}.id = ANY({value})", "uuid[]"),
    "sessions": Filter("{m}.session_id = ANY({value})", "text[]"),
    # A range, since `starts_with` cannot use the index in a prepared statement.
    "session_start": Filter("{m}.session_id >= {value} AND {m}.session_id < {value} || chr(1114111)"),
    "scoped_sessions": Filter("{m}.scope || ' ' || {m}.session_id = ANY({value})", "text[]"),
    "expired_at": Filter("{m}.expires_at <= {value}", "timestamptz"),
    "until": Filter("{m}.occurred_at < {value}", "timestamptz"),
}


def normalised(name: str, value: Any) -> object:
    if name == "metadata":
        return _comparisons(value)
    if name == "principal" and not names.trimmed(value):
        raise invalid(name, "is blank; give a name, or leave it out")
    if name in _FILTERS:
        return _FILTERS[name].normalised(value)
    return names.trimmed(value) if type(value) is str else value


class Writing(Protocol):
    """The statement that a condition is written for."""

    def value(self, value: object, sql_type: str) -> str: ...

    def in_scope_of(self, alias: str, outer: str) -> str: ...


def condition(m: str, name: str, value: object, sql: Writing) -> str:
    parameter = sql.value
    if isinstance(value, Trait):
        return _TRAITS[value].format(m=m, x_in_scope=sql.in_scope_of("x", m))
    if isinstance(value, Section):
        return f"{m}.section = '{value}'"
    if isinstance(value, OutcomeFilter):
        return _OUTCOMES[value].format(m=m)
    if name == "metadata" and isinstance(value, list):
        return " AND ".join(_compared(m, key, operator, wanted, parameter) for key, operator, wanted in value)
    if isinstance(value, Mention):
        return _mentioning(m, value, sql)
    rule = _FILTERS.get(name) or Filter(f"{{m}}.{name} = {{value}}")
    return rule.condition.format(m=m, value=parameter(value, rule.sql_type))


def _mentioning(m: str, mention: Mention, sql: Writing) -> str:
    holds = " AND ".join(f"l.terms && {sql.value(terms, 'bigint[]')}" for terms in mention.words) or "false"
    return f"""(starts_with({m}.session_id, {sql.value(mention.text, "text")})
        OR EXISTS (SELECT FROM word_lists l WHERE {sql.in_scope_of("l", m)} AND l.memory = {m}.id AND {holds}))"""


_OPERATORS = {"eq": "=", "in": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_MOST_COMPARISONS = 32


def _comparisons(given: dict[str, Any]) -> list[tuple[str, str, Any]]:
    """A key, an operator and a value each. A plain value asks for equality, and a list for one of its items."""
    found = []
    for key, wanted in Cleaner().json("metadata", given, limits.METADATA_BYTES).items():
        tests = wanted if isinstance(wanted, dict) else {"in" if isinstance(wanted, list) else "eq": wanted}
        if not tests or not tests.keys() <= _OPERATORS.keys():
            raise invalid("metadata", f"compares by {', '.join(_OPERATORS)}; name a nested value as outer.inner")
        for operator, value in tests.items():
            if operator == "in" and not isinstance(value, list):
                raise invalid("metadata", "takes a list after `in`")
            if operator not in ("eq", "in") and (
                isinstance(value, bool) or not isinstance(value, int | float | Decimal | str)
            ):
                raise invalid("metadata", f"takes a number or a text after `{operator}`")
            found.append((key, operator, value))
    if len(found) > _MOST_COMPARISONS:
        raise invalid("metadata", f"has over {_MOST_COMPARISONS} comparisons; send fewer")
    return found


def _compared(m: str, key: str, operator: str, value: Any, parameter: Callable[[object, str], str]) -> str:
    """A range holds only values of its own type: to PostgreSQL, every number is greater than every text."""
    flat, nested = parameter(key, "text"), parameter(key.split("."), "text[]")
    stored = f"coalesce({m}.metadata -> {flat}, {m}.metadata #> {nested})::jsonb"
    if operator == "in":
        return f"{stored} = ANY({parameter([jsontext.encode(one).decode() for one in value], 'text[]')}::jsonb[])"
    wanted = f"{parameter(jsontext.encode(value).decode(), 'text')}::jsonb"
    return f"jsonb_typeof({stored}) = jsonb_typeof({wanted}) AND {stored} {_OPERATORS[operator]} {wanted}"
