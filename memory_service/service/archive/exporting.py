"""Streaming one moment of what a caller may read."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from memory_service.capture import names
from memory_service.protocol import jsontext
from memory_service.protocol.archive import FORMAT, VERSION, End, Export, Header, Line
from memory_service.protocol.base import Role
from memory_service.protocol.limits import KIB
from memory_service.protocol.memories import EVERY_PROJECT
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service
from memory_service.store import archive, scopes

_PIECE_BYTES = 64 * KIB


async def export(service: Service, caller: Caller, request: Export) -> AsyncGenerator[bytes, None]:
    """Pieces of whole lines. It holds a database connection until it is exhausted or closed."""
    caller.require(Role.READER)
    caller = caller.asking(request)
    users = (caller.named_user,) if caller.named_user else caller.users_by_id
    only = (
        [caller.project(request.project)]
        if names.trimmed(request.project)
        else caller.projects and {*caller.projects, EVERY_PROJECT}
    )
    piece, count = bytearray(_encoded(Header(FORMAT, VERSION))), 1
    async with archive.snapshot(service.database) as connection:
        found = await scopes.in_workspace(connection, caller.workspace, only)
        for scope in sorted(found, key=lambda scope: scope.project):
            async with aclosing(archive.entries(connection, scope._replace(users=users))) as entries:
                async for entry in entries:
                    piece += _encoded(entry)
                    count += 1
                    if len(piece) >= _PIECE_BYTES:
                        yield bytes(piece)
                        piece.clear()
    yield bytes(piece) + _encoded(End(count + 1))


def _encoded(line: Line) -> bytes:
    """JSON allows three line breaks in a string that many readers of lines would split at."""
    text = jsontext.encode(line)
    for char in () if text.isascii() else "\x85\u2028\u2029":
        text = text.replace(char.encode(), b"\\u%04x" % ord(char))
    return text + b"\n"
