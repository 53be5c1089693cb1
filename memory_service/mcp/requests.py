"""What a tool takes, where that is more than its operation does, and what is filled in for an agent."""

from typing import Annotated, Any

from msgspec import Meta

from memory_service.protocol.audit import RuleText, RuleType
from memory_service.protocol.base import Cursor, Limit, Name, Offset, Request
from memory_service.protocol.context import GetContext
from memory_service.protocol.errors import invalid
from memory_service.protocol.facts import SetFact
from memory_service.protocol.memories import Capture, MemoryId, RecordOutcome
from memory_service.protocol.recall import Recent, Search
from memory_service.protocol.sessions import ListSessions

WITHHELD = ("user_id", "all_users")
"""Whom a call is for is not the model's to choose."""


class Defaults(Request):
    """Where an agent works and who it is. They stand in for arguments that it leaves out; `user_id` it cannot give."""

    user_id: Name | None = None
    project: Name | None = None
    branch: Name | None = None
    agent_id: Name | None = None
    session_id: Name | None = None


class ToolSearch(Search):
    all_projects: bool = False


class ToolRecent(Recent):
    all_projects: bool = False


class ToolContext(GetContext):
    all_projects: bool = False


class ToolSessions(ListSessions):
    all_projects: bool = False


class ToolRead(MemoryId):
    offset: Annotated[int, Meta(ge=0)] = 0


class ToolRules(Request):
    project: Name | None = None
    limit: Limit = 20
    offset: Offset = 0


class ToolSuspects(Request):
    project: Name | None = None
    dismissed: bool = False
    limit: Limit = 20
    cursor: Cursor | None = None


class ToolKeep(MemoryId):
    content: RuleText
    thought_type: RuleType = "convention"


def completed(asked: Request, shape: type[Request], defaults: Defaults) -> Request:
    """The operation's own request. A default never narrows a search by more than its project."""
    values: dict[str, Any] = {name: getattr(asked, name) for name in shape.__struct_fields__ if hasattr(asked, name)}
    if "user_id" in shape.__struct_fields__:
        values["user_id"] = defaults.user_id
    if getattr(asked, "all_projects", False) or values.get("projects"):
        if values["project"] is not None:
            raise invalid("project", "goes without `all_projects` and `projects`; give one of them")
        return shape(**values | ({"agent_id": values["agent_id"] or defaults.agent_id} if shape is Capture else {}))
    briefing = isinstance(asked, GetContext) and not (asked.query or "").strip()
    at_home = values.get("project") in (None, defaults.project)
    standing_in = {
        "project": defaults.project,
        "branch": defaults.branch if at_home and (briefing or isinstance(asked, Capture)) else None,
        "agent_id": defaults.agent_id if isinstance(asked, Capture | SetFact) else None,
        "session_id": defaults.session_id if isinstance(asked, RecordOutcome) else None,
    }
    for name, value in standing_in.items():
        if name in values and values[name] is None:
            values[name] = value
    return shape(**values)
