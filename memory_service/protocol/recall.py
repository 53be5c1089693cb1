"""Search and recent lists, and the filters that they share."""

from typing import Annotated, Any
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType

from memory_service.protocol import limits
from memory_service.protocol.base import Cursor, ForUser, Limit, Name, Notice, Operation, Role, Tags, Time
from memory_service.protocol.kinds import Choice, Kind, Tier
from memory_service.protocol.memories import Memory

Query = Annotated[str, Meta(max_length=limits.QUERY_CHARS, description="Plain text; never syntax.")]

Projects = Annotated[list[Name], Meta(min_length=1, max_length=100)]

_METADATA = (
    'Only with these values, as JSON: {"plan": "pro", "team": {"in": ["a", "b"]}, "age": {"gte": 18, "lt": 65}}.'
)

BY_WORDS_ALONE = Notice("model_unavailable", "The model is not available, so this search went by words alone.")
RERANK_SKIPPED = "rerank_skipped"
RERANKER_LOADING = Notice(RERANK_SKIPPED, "Reranking was skipped: its model is still loading.")
RERANKER_ENGLISH_ONLY = Notice(RERANK_SKIPPED, "Reranking was skipped: its model knows English only.")


class OutcomeFilter(Choice):
    """Records with a recorded success, a recorded failure, or either."""

    SUCCESS = "success"
    FAILURE = "failure"
    ANY = "any"


class Narrowing(ForUser, kw_only=True):
    """The filters that only ever narrow."""

    project: Name | None = None
    projects: Annotated[Projects | None, Meta(description="Several projects, in place of one.")] = None
    track: Annotated[Name | None, Meta(description="Only this line of work.")] = None
    branch: Annotated[Name | None, Meta(description="Only this branch.")] = None
    agent_id: Annotated[Name | None, Meta(description="Only this agent.")] = None
    principal: Annotated[Name | None, Meta(description="Only what was written for this principal.")] = None
    session_id: Annotated[Name | None, Meta(description="Only this session.")] = None
    kinds: Annotated[list[Kind] | None, Meta(description=f"Only these: {', '.join(Kind)}.")] = None
    tiers: Annotated[list[Tier] | None, Meta(description=f"Only these: {', '.join(Tier)}.")] = None
    tags: Annotated[Tags | None, Meta(description="Only with all of these tags.")] = None
    since: Annotated[Time | None, Meta(description="From this time on, or from an age such as 7d.")] = None
    until: Annotated[Time | None, Meta(description="Before this time, or an age such as 7d.")] = None
    outcome: Annotated[OutcomeFilter | None, Meta(description="Only with an outcome: success, failure or any.")] = None
    metadata: Annotated[dict[str, Any] | None, Meta(description=_METADATA)] = None


class Filters(Narrowing, kw_only=True):
    """Noise is left out unless `include_noise` is true, or is absent while `kinds` names a noise kind."""

    include_noise: bool | None = None
    include_superseded: bool = False
    all_users: Annotated[bool, Meta(description="For an admin: every user's records.")] = False


class Search(Filters):
    """A search by meaning and by words.

    Without `project`, it covers every project that the caller may read. Noise is left out unless `include_noise` is
    true, or is absent while `kinds` names a noise kind. The amount of noise that is stored changes neither the
    results of an ordinary search nor their order. Weak matches are left out, so there may be fewer results than
    `limit`.

    A `metadata` filter takes the operators `eq`, `in`, `gt`, `gte`, `lt` and `lte`, and paths such as `place.city`.
    In a URL it is given as JSON.

    If the query names a period that holds nothing, the reply has the warning `empty_period`. If it asks only for a
    period and `limit` leaves sessions out, `more_sessions` counts them. If the reranker is skipped, for its
    language or its deadline, the order is the ordinary one and the warning is `rerank_skipped`.
    """

    query: Query
    limit: Limit = 10
    rerank: Annotated[bool, Meta(description="Have a second model reorder the best 20.")] = False
    explain: Annotated[bool, Meta(description="Add the parts of each score, and the time of each stage.")] = False


class ScoreParts(Struct, kw_only=True):
    """The parts of a score, which add up to it, and the raw measures behind the first two.

    A turn is a `durable_memory` of at most 500 bytes with a `session_id` and no `thought_type`. Among the records
    of coding sessions, `words` counts for up to 0.55 and `meaning` for up to 0.45, because they are all near in
    meaning.
    """

    meaning: Annotated[
        float, Meta(description="Up to 0.65 for the passage's vector, and 0.25 for that of an answer's prompt.")
    ] = 0.0
    words: Annotated[float, Meta(description="Up to 0.35 for the query's words in the passage and the record.")] = 0.0
    exact: Annotated[
        float, Meta(description="Up to 0.6 for a rare code or path, or all words of a very short query.")
    ] = 0.0
    neighbours: Annotated[float, Meta(description="For a turn: a share of the match of the turns beside it.")] = 0.0
    session: Annotated[float, Meta(description="For a turn: a share of the best match in its session.")] = 0.0
    turn: Annotated[
        float, Meta(description="For a turn: its length, and a date or speaker that the query asks for.")
    ] = 0.0
    lead: Annotated[float, Meta(description="Added to move a decision, a later report or a clear match ahead.")] = 0.0
    period: Annotated[float, Meta(description="From 0.7 to 1.2 for lying in a period that the query names.")] = 0.0
    tier: Annotated[float, Meta(description="Minus 2% if warm, 10% if cold, and 20% for a sub-agent's report.")] = 0.0
    rerank: Annotated[float, Meta(description="The reranker's verdict.")] = 0.0
    cosine: float | None = None
    bm25: float = 0.0
    coverage: Annotated[float, Meta(description="The share of the query's word weight that the record holds.")] = 0.0


class Hit(Memory, kw_only=True):
    """A memory that matched. `passage` is the part that did."""

    score: float
    passage: str
    copies: Annotated[int, Meta(description="How many records of this text it stands for, itself included.")] = 1
    explain: ScoreParts | UnsetType = UNSET


class SearchReply(Struct, kw_only=True):
    """`withheld` estimates, up to 100, the noise records that an investigation would find."""

    results: list[Hit]
    withheld: int
    warnings: list[Notice]
    timings_ms: dict[str, float] | UnsetType = UNSET


class Recent(Filters, kw_only=True):
    """The newest records, by `occurred_at`.

    The filters work as in a search, but every copy of a text is listed.
    """

    ids: Annotated[list[UUID] | None, Meta(description="Only these records. They do not count as opened.")] = None
    limit: Limit = 20
    cursor: Cursor | None = None


class MemoryPage(Struct):
    """`next_cursor` is null on the last page."""

    results: list[Memory]
    next_cursor: str | None


SEARCH = Operation("search", "POST", "/v1/search", Search, SearchReply, Role.READER, "Search by meaning and words")
RECENT = Operation("recent", "GET", "/v1/recent", Recent, MemoryPage, Role.READER, "List the newest records")
