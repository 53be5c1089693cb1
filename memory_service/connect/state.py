"""How the service is doing, as seen from outside."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from memory_service.hooks import spool
from memory_service.local import background, launch, wire
from memory_service.local.address import home
from memory_service.local.pauses import Pauses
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
    paused: list[str]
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
        paused=paused(),
        home=home(),
        log=launch.log_path(),
    )


def paused() -> list[str]:
    """What is not being recorded, in words."""
    current = Pauses().current().items()
    return list(dict.fromkeys(f"the {what} {label}" if label else what for (what, _), label in current))


def last_words(path: str) -> str:
    """The last line of a log, which need not exist; or all of the error that it ends with, whose cause comes first."""
    tail = _tail(path)
    error = re.search(r"(?m)^Error: .*(?:\n(?!Error: ).*){0,12}\nPut that right, .*\Z", tail)
    return error[0] if error else tail.rpartition("\n")[2]


def _tail(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""
