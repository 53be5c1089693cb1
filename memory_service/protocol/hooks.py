"""What coding agents' hooks send, and what they are answered."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from memory_service.protocol.base import Name, Operation, Request, Role, Time
from memory_service.protocol.memories import Capture, Receipt

_AGENTS = {"enum": ["claude-code", "codex", "gemini", "cursor"]}
EventId = Annotated[Name, Meta(description="A payload that is sent again with this id is stored once.")]


class Hook(Request):
    """The body is the agent's own hook payload, unchanged. The parameters add what a payload does not say."""

    agent: Annotated[Name, Meta(extra_json_schema=_AGENTS)]
    payload: Annotated[Any, Meta(extra_json_schema={"type": "object"})]
    project: Name | None = None
    branch: Name | None = None
    occurred_at: Time | None = None
    event_id: EventId | None = None


class AddedContext(Struct, rename="camel"):
    """Context, as Claude Code, Codex and Gemini CLI take it."""

    hook_event_name: str
    additional_context: str


class HookOutput(Struct, rename={"hook_specific_output": "hookSpecificOutput"}):
    """Valid hook output for the agent: empty, or context to inject. Cursor takes `additional_context`."""

    hook_specific_output: AddedContext | UnsetType = UNSET
    additional_context: str | UnsetType = UNSET


class Observation(Capture):
    """A capture that may belong to a series, such as the runs of one command. The latest `occurred_at` of a series
    supersedes the others, whatever the order of arrival, but never a durable record."""

    series: Name | None = None


HOOK = Operation(
    "hook", "POST", "/v1/hooks/{agent}", Hook, HookOutput, Role.WRITER, "Take an agent's hook event", body="payload"
)
OBSERVE = Operation(
    "observe", "POST", "/v1/observations", Observation, Receipt, Role.WRITER, "Store a record of a series", (201, 200)
)
