"""The values of a JSON or JSON Lines file, each with its line. A broken one does not hide those after it."""

import json
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import msgspec

from memory_service.ingest.files import decode, opened
from memory_service.ingest.job import Unreadable
from memory_service.protocol.jsontext import exact_number
from memory_service.protocol.limits import MIB

# Also comments, and the fence of a file that was copied from a chat.
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e]++|(?://|#|```).*+)*+")
_LIST_OPENS = re.compile(r'(?:(\{)\s*"items"\s*:\s*)?\[')
_NEXT_ON_THE_LINE = re.compile(r'\}, ?(?=\{")')
_LINE_BYTES = 32 * MIB
_DEEPEST = 80
_MOST_FAULTS = 1_000
_TOO_MANY_FAULTS = f"Over {_MOST_FAULTS:,} rows are not JSON, so the rest was not read."


class Row(NamedTuple):
    """Either a value, or why there is none."""

    line: int
    value: Any = None
    fault: str | None = None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


_decode = json.JSONDecoder(parse_float=exact_number, parse_constant=_refuse_constant).raw_decode


def rows_of(text: str) -> Iterator[Row]:
    """Reads a list, `{"items": [...]}`, or values one after another, on one line each or on several."""
    opening = _LIST_OPENS.match(text, _past_separators(text, 0))
    closers = "" if opening is None else "]}" if opening[1] else "]"
    position = opening.end() if opening else 0
    line, counted, faults = 1, 0, 0
    while (position := _past_separators(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if closers and text[position] == closers[0]:
            closers, position = closers[1:], position + 1
            continue
        try:
            value, position = _decode(text, position)
        except (ValueError, ArithmeticError, RecursionError) as error:
            faults += 1
            if faults > _MOST_FAULTS:
                yield Row(line, fault=_TOO_MANY_FAULTS)
                return
            position = _next_row(text, position, in_list=bool(closers))
            yield _fault(error, line, position)
        else:
            yield Row(line, value)
    if closers and not faults:
        yield Row(line, fault="The list is never closed; the file may have been cut short.")


def rows_in(path: Path, encoding: str | None = None) -> Generator[Row, None, None]:
    """The rows of JSON Lines in UTF-8, without holding more of the file than a line."""
    faults = 0
    with opened(path) as file:
        for line, data in enumerate(iter(lambda: file.readline(_LINE_BYTES), b""), 1):
            if len(data) == _LINE_BYTES and not data.endswith(b"\n"):
                while (data := file.readline(MIB)) and not data.endswith(b"\n"):
                    pass
                yield Row(line, fault=f"This line is over {_LINE_BYTES // MIB} MiB.")
            elif not data.isspace():
                rows = _rows_on(line, data, encoding)
                # Only a run of them, as a long transcript may have many in all.
                faults = faults + len(rows) if all(row.fault for row in rows) else 0
                if faults > _MOST_FAULTS:
                    yield Row(line, fault=_TOO_MANY_FAULTS)
                    return
                yield from rows


def _rows_on(line: int, data: bytes, encoding: str | None) -> list[Row]:
    try:
        return [Row(line, msgspec.json.decode(data))]
    except (ValueError, RecursionError):
        pass  # the slower reader mends what it can, and names the rest
    try:
        return [row._replace(line=line) for row in rows_of(decode(data, encoding).text)]
    except Unreadable as fault:
        return [Row(line, fault=str(fault))]


def _past_separators(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _next_row(text: str, broken: int, *, in_list: bool) -> int:
    """The next line that opens an object no deeper than the broken one did; in a list on one line, the next object."""
    column = broken - text.rfind("\n", 0, broken) if text[broken] == "{" else _DEEPEST
    found = re.compile(rf"\n[ \t,\ufeff]{{0,{min(column, _DEEPEST)}}}(?=\{{)").search(text, broken)
    if found is None and in_list:
        found = _NEXT_ON_THE_LINE.search(text, broken)
    return found.end() if found else len(text)


def _fault(error: Exception, line: int, next_row: int) -> Row:
    if not isinstance(error, json.JSONDecodeError):
        why = {RecursionError: "it is nested too deep", ValueError: str(error)}.get(
            type(error), "a number is too large"
        )
    elif error.pos >= next_row - 1:
        why = "it ends too soon"
    else:
        line, why = error.lineno, f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"
    return Row(line, fault=f"This is not JSON: {why}.")
