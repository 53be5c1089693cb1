"""Events that wait for the service, one a file. Each has an idempotency key, so sending it again is harmless.

A file is named `TIME.ID.DESTINATION.SORT.json`, and holds `{"format": 2, "observations": [...]}`, with the `key_id`
of its sender's key.

An event is redacted and spooled when the service gives no answer, 401, 403, 429 or 5xx. The next hook that gets
through sends it, as do `memory-service start` and, every two seconds, a service with that home. When the spool is
full, the oldest hook events go first, and other kinds only after them.

An event waits for the address and key that it came with, and every port of this machine counts as one address. If
its key was refused, any accepted key sends it. A damaged or invalid file is renamed `*.refused`. One that meets a
403 or a 500, or that an older service refuses, is tried again after a minute. Neither holds up the rest.
"""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256

from memory_service.agents.agent import Payload
from memory_service.hooks import losses
from memory_service.local import launch, wire
from memory_service.local.address import api_key, id_of_key, is_local, spool_folder

FORMAT = 2  # a service leaves a later format alone, where it would set aside what it does not understand
DEFAULT_MIB = 512
SET_ASIDE = ".refused"

_UNFINISHED = ".part"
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
    size = _write(path, {"format": FORMAT, "key_id": id_of_key(api_key(url)), "observations": observations})
    # The tally has a byte for each block written since the files were last measured, and for those found then.
    with open(f"{folder}.tally", "ab") as tally:
        tally.write(bytes(_blocks(size)))
        tally.flush()
        if tally.tell() > _most_blocks():
            _make_room(tally.name)


def waiting(url: str | None = None) -> list[str]:
    """The files for this address and key, or all of them, oldest first."""
    mine = tuple(f".{one}." for one in _destinations(url)) if url else ("",)
    return [path for path in _files() if path.endswith(".json") and any(one in os.path.basename(path) for one in mine)]


def set_aside() -> list[str]:
    """The files that are damaged, or that the service will never take."""
    return [path for path in _files() if path.endswith(SET_ASIDE)]


def edit(home: str, change: Callable[[Payload, str | None], Payload | None]) -> int:
    """Replaces each event in that home's spool, given with its key's id; `None` deletes it. Counts the files."""
    changed = 0
    for path in _files(home):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            with open(path, "rb") as file:
                entry = json.load(file)
            kept = [after for one in entry["observations"] if (after := change(one, entry.get("key_id")))]
            if kept != entry["observations"]:
                _write(path, entry | {"observations": kept}) if kept else os.remove(path)
                changed += 1
    return changed


def remove_leftovers(home: str) -> None:
    """The files that will never be sent: those set aside, and those that a hook did not finish writing."""
    for path in _files(home):
        with suppress(FileNotFoundError):
            is_abandoned = path.endswith(_UNFINISHED) and os.path.getmtime(path) < time.time() - _POSTPONED_SECONDS
            if is_abandoned or path.endswith(SET_ASIDE):
                os.remove(path)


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
            if b'"unknown_field"' in reply or launch.runs_older(url, deadline - time.monotonic() + 1):
                _postpone(path)  # until the service is as new as the hook
            else:
                _put_aside(path)
        elif status in _MAYBE_ONLY_THIS_ONE and is_problem:
            _postpone(path)
        else:
            raise ConnectionError(f"answered {status}")
        return False
    os.remove(path)
    return True


def _write(path: str, entry: Payload) -> int:
    with open(path + _UNFINISHED, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        size = file.write(json.dumps(entry).encode())
    os.replace(file.name, path)
    return size


def _read(path: str) -> list[object] | None:
    """A file of a later format is left for the version that wrote it."""
    with open(path, "rb") as file:
        data = file.read()
    try:
        entry = json.loads(data)
        if entry["format"] > FORMAT:
            _postpone(path)
            return None
        # The first format does not say this itself.
        return [one if entry["format"] == FORMAT else {"if_forgotten": "skip"} | one for one in entry["observations"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        _put_aside(path)
        return None


def _put_aside(path: str) -> None:
    os.replace(path, path + SET_ASIDE)
    losses.note(1, losses.UNFIT)


def _postpone(path: str) -> None:
    later = time.time() + _POSTPONED_SECONDS
    os.utime(path, (later, later))


def _destinations(url: str) -> list[str]:
    """With the chosen key, and without. On any port of this machine, the service is the one of this home."""
    place, key = "local" if is_local(url) else url, os.environ.get("MEMORY_API_KEY", "").strip()
    return [sha256(f"{place} {one}".encode(errors="replace")).hexdigest()[:12] for one in (key, "")]


def _most_blocks() -> int:
    chosen = os.environ.get("MEMORY_SPOOL_MIB", "").strip()
    return _blocks(((int(chosen) if chosen.isdecimal() else 0) or DEFAULT_MIB) << 20)


def _blocks(size: int) -> int:
    return max(-(-size // _BLOCK), 1)


def _make_room(tally: str) -> None:
    """Measure the files, and drop some if they are too many. Of several hooks at once, one does it."""
    from filelock import FileLock, Timeout

    with suppress(Timeout), FileLock(f"{tally}.lock", timeout=0):
        sizes = {}
        for path in _files():
            with suppress(OSError):
                sizes[path] = _blocks(os.path.getsize(path))
        dropped = _to_drop(sizes, _most_blocks())
        # Told first: a hook may be ended at any moment.
        if events := sum(path.endswith(".json") for path in dropped):
            losses.note(events, losses.FULL)
        for path in dropped:
            del sizes[path]
            with suppress(OSError):
                os.remove(path)
        os.truncate(tally, sum(sizes.values()))


def _to_drop(sizes: dict[str, int], most: int) -> list[str]:
    """The oldest machinery goes first; prompts, results and reports only after all of it."""
    used, dropped = sum(sizes.values()), []
    if used > most:
        for path in sorted(sizes, key=lambda path: path.endswith(".record.json")):
            dropped.append(path)
            used -= sizes[path]
            if used <= most - most // 50:  # with room to spare, or each new event would measure them all again
                break
    return dropped


def _files(home: str = "") -> list[str]:
    folder = os.path.join(home, os.path.basename(spool_folder())) if home else spool_folder()
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []
