"""Checking an export from its header to its end, a piece at a time."""

from collections.abc import Iterator
from typing import Any, get_args

from memory_service.archive.cleaning import cleaned
from memory_service.archive.splitting import Splitter
from memory_service.capture.clean import Cleaner
from memory_service.protocol import jsontext
from memory_service.protocol.archive import (
    FORMAT,
    VERSION,
    End,
    Entry,
    FactLine,
    Header,
    MemoryLine,
    OutcomeLine,
    PlacementLine,
    type_of,
)
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.reading import read

_SHAPES = {type_of(shape): shape for shape in (*get_args(Entry), End)}


class Reader:
    def __init__(self) -> None:
        self.cleaner = Cleaner()
        self._splitter = Splitter()
        self._count = 0
        self._ended = False
        self._owner: Entry | None = None  # the line that placements and outcomes may follow

    def entries(self, piece: bytes, *, last: bool = False) -> Iterator[Entry]:
        """The cleaned entries that this piece completes. A refusal names its line."""
        try:
            for text in self._splitter.lines(piece, last=last):
                if entry := self._entry(self._parsed(text, unfinished=last and not piece)):
                    yield entry
        except ServiceError as error:
            detail = f"Line {self._splitter.number:,}: {error.detail} Nothing was imported."
            raise ServiceError(error.status, error.code, detail, suggestions=error.suggestions) from None
        if last and not self._ended:
            why = f"is cut off after {self._count:,} lines, before its `end` line" if self._count else "is empty"
            raise ServiceError(422, "cut_off", f"The file {why}; copy or export it again. Nothing was imported.")

    def _parsed(self, text: str, *, unfinished: bool) -> dict[str, Any]:
        try:
            data = jsontext.parse(text.encode(errors="surrogateescape"))
        except ServiceError as error:
            if not self._count:
                raise _not_an_export() from None
            if unfinished and not self._ended:
                raise ServiceError(422, "cut_off", "The file is cut off here; copy or export it again.") from None
            raise ServiceError(error.status, error.code, error.detail.replace("The body", "It")) from None
        return data if isinstance(data, dict) else {}

    def _entry(self, data: dict[str, Any]) -> Entry | None:
        self._count += 1
        name = data.pop("type", None)
        if self._count == 1:
            _check_header(name, data)
            return None
        if self._ended:
            raise ServiceError(422, "invalid", "There is more after the `end` line; import one file at a time.")
        if not isinstance(name, str) or name not in _SHAPES:
            raise invalid("type", f"must be one of {', '.join(_SHAPES)}")
        line = read(_SHAPES[name], data)
        if isinstance(line, End):
            self._end(line)
            return None
        entry = cleaned(line, self.cleaner)
        self._check_order(entry)
        return entry

    def _end(self, end: End) -> None:
        if end.lines != self._count:
            why = f"does not match the {self._count} lines of the file, so some were lost or added"
            raise invalid("lines", f"{why}; if that was on purpose, correct it", "damaged")
        self._ended = True

    def _check_order(self, entry: Entry) -> None:
        owner = self._owner if self._owner and self._owner.project == entry.project else None
        if isinstance(entry, PlacementLine | OutcomeLine):
            own = owner.id if isinstance(owner, MemoryLine) else owner.memory if isinstance(owner, FactLine) else None
            if entry.memory != own:
                raise invalid("memory", "is not the record before this line; keep the lines in their order")
            return
        next_version = isinstance(entry, FactLine) and isinstance(owner, FactLine) and entry.key == owner.key
        if next_version and not _follows(entry, owner):
            raise invalid("version", "does not follow the one before it, in number and in time")
        self._owner = entry


def _follows(later: Any, earlier: Any) -> bool:
    return bool(later.version > earlier.version and earlier.valid_to and later.valid_from >= earlier.valid_to)


def _check_header(name: object, data: dict[str, Any]) -> None:
    if name != type_of(Header) or data.get("format") != FORMAT:
        raise _not_an_export()
    # Before the strict reading: a later header may have fields that we do not know.
    if isinstance(version := data.get("version"), int) and not 1 <= version <= VERSION:
        why = f"is not one that this release reads (up to {VERSION}); upgrade memory-service"
        raise invalid("version", why, "unsupported_version")
    read(Header, data)


def _not_an_export() -> ServiceError:
    return ServiceError(
        422, "not_an_export", "The file does not start as an export does; for other files use `memory-service ingest`."
    )
