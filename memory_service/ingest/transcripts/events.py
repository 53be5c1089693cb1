"""What the reader of each agent's format gives."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from memory_service.hooks.agents import Payload

Json = dict[str, Any]
Lines = Iterable[tuple[int, Json]]


class Event(NamedTuple):
    """A hook's payload. `identity` is the same each time that the event is read, in whichever file."""

    line: int
    identity: str
    time: object
    payload: Payload
    branch: str = ""
    remote: str = ""


class Turn:
    """What an agent says is its answer only if the turn ends before it calls another tool."""

    def __init__(self) -> None:
        self.answer: Event | None = None

    def end(self) -> Iterator[Event]:
        answer, self.answer = self.answer, None
        if answer:
            yield answer


def object_in(value: Json, name: str) -> Json:
    """Neither format is promised to stay, so any field may be absent or of another type."""
    found = value.get(name)
    return found if isinstance(found, dict) else {}


def blocks_of(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def said_in(content: object) -> str:
    return "\n".join(text for block in blocks_of(content) if isinstance(text := block.get("text"), str))
