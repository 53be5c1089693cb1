"""What coding agents' hooks send, and what they are answered."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from memory_service.protocol import limits
from memory_service.protocol.base import ForUser, Name, Operation, Request, Role, Time
from memory_service.protocol.memories import BatchReply, Capture, Receipt
from memory_service.protocol.projects import Checkout

# The record came by another route first, was forgotten since, or holds nothing but our own words.
NOTHING_NEW = ("idempotency_conflict", "idempotency_key_gone", "forgotten", "only_context")

Root = Annotated[str, Meta(max_length=4096, description="The top of the checkout that holds the payload's folder.")]
Keys = Annotated[list[Name], Meta(max_length=8)]
EventId = Annotated[Name, Meta(description="A payload that is sent again with this id is stored once.")]


class Hook(ForUser):
    """The body is the agent's own hook payload, unchanged. The parameters add what a payload does not say.

    The reply is what the agent expects from its hook, so a script can stand in for `memory-hook`.
    """

    agent: Name
    payload: Annotated[Any, Meta(extra_json_schema={"type": "object"})]
    project: Name | None = None
    branch: Name | None = None
    occurred_at: Time | None = None
    event_id: EventId | None = None
    root: Root | None = None
    checkout: Annotated[Checkout | None, Meta(description="As JSON. It decides the project.")] = None
    record: Annotated[bool, Meta(description="False stores nothing, and still gives the briefing.")] = True


class AddedContext(Struct, rename="camel"):
    """Context, as Claude Code, Codex and Gemini CLI take it."""

    hook_event_name: str
    additional_context: str


class HookOutput(Struct, rename={"hook_specific_output": "hookSpecificOutput", "for_copilot": "additionalContext"}):
    """Valid hook output for the agent: empty, or context to inject.

    Cursor takes `additional_context`, and Copilot CLI `additionalContext`.
    """

    hook_specific_output: AddedContext | UnsetType = UNSET
    additional_context: str | UnsetType = UNSET
    for_copilot: str | UnsetType = UNSET


class TaskEnd(Request):
    """How a background command ended. `start` is the idempotency key of the record of its start."""

    start: Name
    output: Annotated[str, Meta(max_length=limits.QUERY_CHARS)] | None = None
    exit_code: int | None = None
    failed: bool | None = None


class Observation(Capture):
    """A capture that may belong to a series, such as the runs of one command. The latest `occurred_at` of a series
    supersedes the others, whatever the order of arrival, but never a durable record.

    It is refused if an idempotency key in `unless` is in use, and deletes the records whose keys it `replaces`. If it
    `ends` a background run, that run's result is stored in its place. With `if_forgotten`, a record that was
    deleted before is skipped (410 `forgotten`) or restored. A `checkout` decides the project."""

    series: Name | None = None
    unless: Keys | UnsetType = UNSET
    replaces: Keys | UnsetType = UNSET
    ends: TaskEnd | UnsetType = UNSET
    checkout: Checkout | UnsetType = UNSET
    if_forgotten: Literal["skip", "restore"] | UnsetType = UNSET


class ObservationBatch(ForUser):
    """Observations that succeed or fail one by one, and are stored in their order."""

    items: Annotated[list[Any], Meta(max_length=limits.BATCH_ITEMS, description="Each item is an `Observation`.")]


HOOK = Operation(
    "hook", "POST", "/v1/hooks/{agent}", Hook, HookOutput, Role.WRITER, "Take an agent's hook event", body="payload"
)
OBSERVE = Operation(
    "observe", "POST", "/v1/observations", Observation, Receipt, Role.WRITER, "Store a record of a series", (201, 200)
)
OBSERVE_BATCH = Operation(
    "observe_batch",
    "POST",
    "/v1/observations/batch",
    ObservationBatch,
    BatchReply,
    Role.WRITER,
    "Store up to 1,000 observations",
)
