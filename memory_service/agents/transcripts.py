"""What the reader of each agent's transcripts gives, and what the readers share."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from memory_service.agents.agent import Payload, text_in
from memory_service.agents.events import Event
from memory_service.local import quick_json

Lines = Iterable[tuple[int, Payload]]

_TAIL_BYTES = 1 << 20


class Entry(NamedTuple):
    """Events that one hook would have told of, with that hook's `name`.

    `identity` is the same each time that they are read, in whichever file. `time` is as the transcript writes it.
    """

    line: int
    identity: str
    time: object
    session: str
    folder: str = ""
    branch: str = ""
    remote: str = ""
    name: str = ""
    events: Sequence[Event] = ()
    time_is_rough: bool = False

    def of(self, name: str, *events: Event) -> "Entry":
        return self._replace(name=name, events=events)


class Reader(Protocol):
    """An agent's `transcript` module. A reader keeps little, as a transcript may be larger than the memory."""

    def recognises(self, row: Payload) -> bool: ...

    def entries_of(self, lines: Lines, file: Path) -> Iterator[Entry]: ...


class DatabaseReader(Protocol):
    """The `transcript` module of an agent that has a `database`."""

    def entries_in_database(self, file: Path) -> Iterator[Entry]: ...


class Turn:
    """What an agent says is its answer only if the turn ends before it calls another tool."""

    def __init__(self) -> None:
        self.answer: Entry | None = None

    def end(self) -> Iterator[Entry]:
        answer, self.answer = self.answer, None
        if answer:
            yield answer


def blocks_of(content: object) -> list[Payload]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def said_in(content: object) -> str:
    return "\n".join(filter(None, (text_in(block, "text") for block in blocks_of(content))))


def last_rows(path: str) -> Iterator[Payload]:
    """The end of a file of JSON lines, last row first; nothing if it cannot be read. For `Agent.from_files`."""
    try:
        if not Path(path).is_file():  # opening a pipe would hang
            return
        with Path(path).open("rb") as file:
            file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
            lines = file.read().splitlines()
    except (OSError, ValueError):
        return
    yield from filter(None, map(quick_json.object_in, reversed(lines)))
