"""Sessions, and the turns of one."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, Struct

from memory_service.protocol.base import Cursor, ForUser, Limit, Name, Operation, Role
from memory_service.protocol.memories import Memory, MemoryId, Result
from memory_service.protocol.recall import Filters

TurnCount = Annotated[int, Meta(ge=0, le=20)]
StepRole = Literal["prompt", "answer", "plan", "report", "choice", "run", "commit", "pull_request", "note", "event"]

_ROLES = {"handoff": "answer", "dispatch": "sub-agent's report", "pull_request": "pull request"}

SHORT_ID_CHARS = 8
_LONGEST_SHOWN_ID = 20


def short_id(session_id: str) -> str:
    """As a context shows it."""
    return session_id if len(session_id) <= _LONGEST_SHOWN_ID else session_id[:SHORT_ID_CHARS]


class ListSessions(Filters, kw_only=True):
    """The sessions that have a record under these filters, by the latest such record.

    A session that holds only prompts and events is listed with `include_noise`.
    """

    query: Annotated[Name | None, Meta(description="Words that one prompt or answer holds, or how its id begins.")] = (
        None
    )
    failed: Annotated[bool, Meta(description="Only sessions in which a run or a tool call failed.")] = False
    limit: Limit = 20
    cursor: Cursor | None = None


class Session(Struct, kw_only=True):
    """`title` is its first request. `ending` is the opening of its last answer, and null if it gave none."""

    session_id: str
    project: str
    title: str | None
    started_at: datetime
    ended_at: datetime
    agent_id: str
    branch: str | None
    ending: str | None
    last_id: Annotated[UUID, Meta(description="Its last answer, or else its last record: for opening its turns.")]
    principal: str
    user_id: Annotated[str | None, Meta(description="Whose its prompts are; null if they are shared.")]
    prompts: Annotated[int, Meta(description="How many prompts it has.")]
    failures: Annotated[int, Meta(description="How many of its runs and tool calls failed.")]
    in_recall: Annotated[int, Meta(description="How many of its records ordinary recall finds.")]
    noise: Annotated[int, Meta(description="How many of its records are noise.")]


class SessionPage(Struct):
    """`next_cursor` is null on the last page."""

    results: list[Session]
    total: int
    next_cursor: str | None


class GetTimeline(ForUser):
    """One session from its start, with what hooks told its agent."""

    session_id: Name
    project: Name | None = None
    all_users: bool = False
    include_events: Annotated[bool, Meta(description="Also the tool calls and events that did not fail.")] = False
    limit: Limit = 50
    cursor: Cursor | None = None


class Step(Memory, kw_only=True):
    """A record in its session. An `answer` is the agent's own, and a `report` a sub-agent's."""

    role: StepRole
    result: Annotated[Result | None, Meta(description="How a run ended, or that a tool call failed.")]
    prompt: Annotated[str | None, Meta(description="An answer's copy of its prompt, if that was pruned.")]
    told: Annotated[
        list[str | None],
        Meta(description="The entries that a hook gave the agent here. One that quoted a forgotten record is null."),
    ]


class Timeline(Struct):
    """The oldest first. `next_cursor` is null on the last page."""

    session: Session
    results: list[Step]
    next_cursor: str | None


class GetTurns(MemoryId):
    """The turn of a record, with so many turns `before` and `after` it.

    It reads up to 200 records in each direction.
    """

    before: TurnCount = 1
    after: TurnCount = 1
    include_events: Annotated[bool, Meta(description="Also tool calls and other hook events.")] = False


class Turn(Struct):
    """A prompt and what followed it, in order. `prompt` is its text, or the answer's copy if it was pruned."""

    prompt: str | None
    records: list[Memory]


class Turns(Struct, kw_only=True):
    """`earlier` and `later` are the nearest records that were left out, to go on from; null where the session ends."""

    session_id: str | None
    turns: list[Turn]
    earlier: UUID | None
    later: UUID | None


def role_of(memory: Memory) -> str:
    """What a record is in its turn, in a word or two."""
    name = "handoff" if memory.metadata.get("ends_turn") else (memory.thought_type or memory.kind).lower()
    return _ROLES.get(name, name)


SESSIONS = Operation("sessions", "GET", "/v1/sessions", ListSessions, SessionPage, Role.READER, "List sessions")
TIMELINE = Operation(
    "timeline", "GET", "/v1/sessions/timeline", GetTimeline, Timeline, Role.READER, "Read a session from its start"
)
TURNS = Operation(
    "turns", "GET", "/v1/memories/{id}/turns", GetTurns, Turns, Role.READER, "Open the turns around a memory"
)
