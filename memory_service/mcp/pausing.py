"""What a pause means for the tools: they still recall, and keep no text."""

from typing import Any

from memory_service.protocol.base import Operation, Request
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.facts import SET_FACT


def refuse_if_it_records(operation: Operation[..., Any], request: Request) -> None:
    if operation is SET_FACT or any(getattr(request, text, None) for text in ("content", "note")):
        raise ServiceError(409, "recording_paused", "The user has paused recording here, so this was not kept.")
