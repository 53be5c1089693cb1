"""Search and recent lists, and the filters that they share."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from memory_service.protocol import limits
from memory_service.protocol.base import Cursor, Limit, Name, Notice, Operation, Request, Role, Tags, Time
from memory_service.protocol.kinds import Choice, Kind, Tier
from memory_service.protocol.memories import Memory

Query = Annotated[str, Meta(max_length=limits.QUERY_CHARS, description="Plain text; never syntax.")]

BY_WORDS_ALONE = Notice("model_unavailable", "The model is not available, so this search went by words alone.")
RERANK_SKIPPED = "rerank_skipped"
RERANKER_LOADING = Notice(RERANK_SKIPPED, "Reranking was skipped: its model is still loading.")
RERANKER_ENGLISH_ONLY = Notice(RERANK_SKIPPED, "Reranking was skipped: its model knows English only.")


class OutcomeFilter(Choice):
    """Records with a recorded success, a recorded failure, or either."""

    SUCCESS = "success"
    FAILURE = "failure"
    ANY = "any"


class Narrowing(Request, kw_only=True):
    """The filters that only ever narrow."""

    project: Name | None = None
    track: Name | None = None
    branch: Name | None = None
    agent_id: Name | None = None
    principal: Name | None = None
    session_id: Name | None = None
    kinds: list[Kind] | None = None
    tiers: list[Tier] | None = None
    tags: Tags | None = None
    since: Time | None = None
    until: Time | None = None
    outcome: OutcomeFilter | None = None


class Filters(Narrowing, kw_only=True):
    """Noise is left out unless `include_noise` is true, or is absent while `kinds` names a noise kind."""

    include_noise: bool | None = None
    include_superseded: bool = False


class Search(Filters):
    """A search by meaning and by words."""

    query: Query
    limit: Limit = 10
    rerank: bool = False
    explain: bool = False


class ScoreParts(Struct, kw_only=True):
    """The parts of a score, which add up to it, and the raw measures behind the first two."""

    meaning: float = 0.0
    words: float = 0.0
    exact: float = 0.0
    neighbours: float = 0.0
    session: float = 0.0
    turn: float = 0.0
    lead: float = 0.0
    period: float = 0.0
    tier: float = 0.0
    rerank: float = 0.0
    cosine: float | None = None
    bm25: float = 0.0
    coverage: Annotated[float, Meta(description="The share of the query's word weight that the record holds.")] = 0.0


class Hit(Memory, kw_only=True):
    """A memory that matched. `passage` is the part that did."""

    score: float
    passage: str
    explain: ScoreParts | UnsetType = UNSET


class SearchReply(Struct, kw_only=True):
    """`withheld` estimates, up to 100, the noise records that an investigation would find."""

    results: list[Hit]
    withheld: int
    warnings: list[Notice]
    timings_ms: dict[str, float] | UnsetType = UNSET


class Recent(Filters, kw_only=True):
    """The newest records, by `occurred_at`."""

    limit: Limit = 20
    cursor: Cursor | None = None


class MemoryPage(Struct):
    """`next_cursor` is null on the last page."""

    results: list[Memory]
    next_cursor: str | None


SEARCH = Operation("search", "POST", "/v1/search", Search, SearchReply, Role.READER, "Search by meaning and words")
RECENT = Operation("recent", "GET", "/v1/recent", Recent, MemoryPage, Role.READER, "List the newest records")
