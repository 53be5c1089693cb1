"""Events that wait for the service, one a file. Each has an idempotency key, so sending it again is harmless.

A file is named `TIME.ID.DESTINATION.SORT.json`, and holds `{"format": 1, "observations": [...]}`.
"""

import json
import os
import time
from contextlib import suppress
from hashlib import sha256

from memory_service.hooks.agents import Payload
from memory_service.local import wire
from memory_service.local.address import is_local, spool_folder

FORMAT = 1
MOST_BYTES = 16 << 20
SET_ASIDE = ".refused"

_BLOCK = 4096  # what the smallest file takes on disk
_POSTPONED_SECONDS = 60
_ALREADY_THERE = (409, 410)
_NEVER = (400, 413, 422)
_MAYBE_ONLY_THIS_ONE = (403, 500)


def add(url: str, observations: list[Payload], *, with_any_key: bool = False) -> None:
    """An event waits for the key that it came with, unless that key was refused."""
    folder = spool_folder()
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    sort = "event" if all(one.get("thought_type") == "event" for one in observations) else "record"
    destination = _destinations(url)[-1 if with_any_key else 0]
    path = os.path.join(folder, f"{time.time_ns()}.{os.urandom(4).hex()}.{destination}.{sort}.json")
    data = json.dumps({"format": FORMAT, "observations": observations}).encode()
    _make_room(len(data))
    with open(f"{path}.part", "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
    os.replace(f"{path}.part", path)


def waiting(url: str | None = None) -> list[str]:
    """The files for this address and key, or all of them, oldest first."""
    mine = tuple(f".{one}." for one in _destinations(url)) if url else ("",)
    return [path for path in _files() if path.endswith(".json") and any(one in os.path.basename(path) for one in mine)]


def set_aside() -> list[str]:
    """The files that are damaged, or that the service will never take."""
    return [path for path in _files() if path.endswith(SET_ASIDE)]


def replay(url: str, seconds: float, *, postponed_too: bool = False) -> int:
    """Sends what is waiting until the time is up or the service is away. Returns how many events arrived."""
    deadline, arrived = time.monotonic() + seconds, 0
    for path in waiting(url):
        if time.monotonic() >= deadline:
            break
        try:
            if postponed_too or os.path.getmtime(path) <= time.time() + 1:
                arrived += _send(url, path, deadline)
        except FileNotFoundError:
            continue  # another process has sent it
        except OSError:
            break
    return arrived


def _send(url: str, path: str, deadline: float) -> bool:
    """A file is deleted only after its last receipt. `OSError` means that no other file would fare better."""
    observations = _read(path)
    if observations is None:
        return False
    for observation in observations:
        body = json.dumps(observation).encode()
        status, reply = wire.request(url, "/v1/observations", body, deadline - time.monotonic())
        is_problem = reply.startswith(b"{") and b'"code"' in reply
        if (status in (200, 201) and b'"checksum"' in reply) or (status in _ALREADY_THERE and is_problem):
            continue
        if status in _NEVER and is_problem:
            os.replace(path, path + SET_ASIDE)
        elif status in _MAYBE_ONLY_THIS_ONE and is_problem:
            _postpone(path)
        else:
            raise ConnectionError(f"answered {status}")
        return False
    os.remove(path)
    return True


def _read(path: str) -> list[object] | None:
    """A file of a later format is left for the version that wrote it."""
    with open(path, "rb") as file:
        data = file.read()
    try:
        entry = json.loads(data)
        if entry["format"] > FORMAT:
            _postpone(path)
            return None
        return list(entry["observations"])
    except (ValueError, LookupError, TypeError, RecursionError):
        os.replace(path, path + SET_ASIDE)
        return None


def _postpone(path: str) -> None:
    later = time.time() + _POSTPONED_SECONDS
    os.utime(path, (later, later))


def _destinations(url: str) -> list[str]:
    """With the chosen key, and without. On any port of this machine, the service is the one of this home."""
    place, key = "local" if is_local(url) else url, os.environ.get("MEMORY_API_KEY", "").strip()
    return [sha256(f"{place} {one}".encode(errors="replace")).hexdigest()[:12] for one in (key, "")]


def _make_room(needed: int) -> None:
    """The oldest machinery goes first; prompts, results and reports only after all of it."""
    sizes = {}
    for path in _files():
        with suppress(OSError):
            sizes[path] = max(os.path.getsize(path), _BLOCK)
    excess = sum(sizes.values()) + max(needed, _BLOCK) - MOST_BYTES
    for path in sorted(sizes, key=lambda path: path.endswith(".record.json")):
        if excess <= 0:
            return
        excess -= sizes[path]
        with suppress(OSError):
            os.remove(path)


def _files() -> list[str]:
    folder = spool_folder()
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []
