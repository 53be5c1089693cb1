"""How the service is doing, as seen from outside."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from memory_service.hooks import spool
from memory_service.local import background, launch, wire
from memory_service.local.address import home
from memory_service.protocol.errors import Problem
from memory_service.protocol.health import Health

_SECONDS = 5
_TAIL_BYTES = 4_000


class State(Struct, kw_only=True):
    """`pid` is that of the background service. `trouble` says why the status is not `running`."""

    status: Literal["running", "stopped", "failing"]
    url: str
    pid: int | None
    health: Health | None
    trouble: str | None
    spooled: int
    home: str
    log: str


def state_of(url: str) -> State:
    process = background.service_process(url) if launch.can_start(url) else None
    health, trouble, is_there = None, None, True
    try:
        status, body = wire.request(url, "/health", None, _SECONDS)
        trouble = f"{url} answers {status}, and not as memory-service does."
        with suppress(ValueError):
            if status == 200:
                health, trouble = msgspec.json.decode(body, type=Health), None
            else:
                trouble = msgspec.json.decode(body, type=Problem).detail
    except OSError as error:
        trouble = f"Nothing answers at {url} ({error.strerror or error})."
        is_there = process is not None or isinstance(error, TimeoutError)
    return State(
        status="running" if health else "failing" if is_there else "stopped",
        url=url,
        pid=process.pid if process else None,
        health=health,
        trouble=trouble,
        spooled=len(spool.waiting()),
        home=home(),
        log=launch.log_path(),
    )


def last_line(path: str) -> str:
    """Of a log, which need not exist."""
    try:
        with Path(path).open("rb") as file:
            file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
            return file.read().decode(errors="replace").strip().rpartition("\n")[2]
    except OSError:
        return ""
