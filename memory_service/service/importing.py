"""Importing an export. The whole file is checked before anything is written, and each project is one transaction.

Meanwhile the cleaned lines wait in a temporary file, so a slow upload holds no lock and a large one little memory.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from typing import IO

import msgspec

from memory_service.archive.reader import Reader
from memory_service.protocol import jsontext
from memory_service.protocol.archive import Entry, Imported
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.limits import MIB
from memory_service.service.caller import Caller
from memory_service.service.core import Service
from memory_service.service.restoring import Restoration

_GROUP_LINES = 250
_GROUP_BYTES = 1 * MIB

_decode = msgspec.json.Decoder(Entry, float_hook=jsontext.exact_number).decode


async def import_(service: Service, caller: Caller, pieces: AsyncIterator[bytes]) -> Imported:
    """It takes an admin, because the file says who wrote each record, and when."""
    caller.require(Role.ADMIN)
    reader = Reader()
    try:
        with tempfile.TemporaryFile() as spool:
            async for piece in pieces:
                await asyncio.to_thread(_keep, spool, caller, reader.entries(piece))
            await asyncio.to_thread(_keep, spool, caller, reader.entries(b"", last=True))
            spool.seek(0)
            report = Imported(added={}, present={}, skipped={}, warnings=reader.cleaner.warnings)
            return await _restore(service, caller, _groups(spool), report)
    except OSError as error:
        detail = f"The file does not fit in the service's folder for temporary files ({error.strerror}); set TMPDIR."
        raise ServiceError(503, "disk_full", detail) from error


def _keep(spool: IO[bytes], caller: Caller, entries: Iterator[Entry]) -> None:
    for entry in entries:
        caller.project(entry.project)
        spool.write(jsontext.encode(entry) + b"\n")


def _groups(spool: IO[bytes]) -> Iterator[list[Entry]]:
    """Each of one project, and of bounded size."""
    group: list[Entry] = []
    size = 0
    for text in spool:
        entry: Entry = _decode(text)
        if group and (entry.project != group[0].project or len(group) == _GROUP_LINES or size > _GROUP_BYTES):
            yield group
            group, size = [], 0
        group.append(entry)
        size += len(text)
    if group:
        yield group


async def _restore(service: Service, caller: Caller, groups: Iterator[list[Entry]], report: Imported) -> Imported:
    group = next(groups, None)
    while group:
        scope = await service.projects.ensure(caller, group[0].project)
        project = group[0].project
        async with service.projects.writing(scope) as connection:
            restoration = Restoration(connection, caller.workspace, scope, report)
            while group and group[0].project == project:
                await restoration.add(group)
                group = next(groups, None)
            await restoration.finish()
        service.indexer.wake()
    return report
