"""What coding agents' hooks send."""

from typing import Annotated

from msgspec import Meta

from memory_service.protocol.base import Name, Operation, Request, Role, Time
from memory_service.protocol.memories import Capture, Receipt


class HookOptions(Request):
    """What a native payload does not say."""

    project: Name | None = None
    branch: Name | None = None
    occurred_at: Time | None = None
    event_id: Annotated[Name, Meta(description="A payload that is sent again with this id is stored once.")] | None = (
        None
    )


class Observation(Capture):
    """A capture that may belong to a series, such as the runs of one command. The latest `occurred_at` of a series
    supersedes the others, whatever the order of arrival, but never a durable record."""

    series: Name | None = None


OBSERVE = Operation(
    "observe", "POST", "/v1/observations", Observation, Receipt, Role.WRITER, "Store a record of a series", (201, 200)
)
