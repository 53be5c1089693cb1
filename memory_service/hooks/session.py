"""What the hook command remembers of a session: the folder that it began in, and the events that it has seen.

A session's file opens with a line of JSON. Each further line stands for one event, as one connection was told of it.
"""

import os
import time

from memory_service.local import quick_json
from memory_service.local.address import home
from memory_service.local.checkout import digest

_KEPT_SECONDS = 60 * 86_400


class Session:
    """Where its file cannot be written, each event stands alone."""

    def __init__(self, agent: str, session_id: str, folder: str, *, is_new: bool) -> None:
        self._path = os.path.join(home(), "sessions", digest(f"{agent} {session_id}"))
        self._names = {"agent": agent, "session": session_id}
        self.folder, self._salt, self._seen = folder, "", b""
        try:
            if session_id:
                self._open(is_new)
        except OSError:
            return

    def event_id(self, connection: str, payload: bytes) -> str:
        """The same for the hooks of two connections, and another when one of them is sent that payload again."""
        if not self._salt:
            return os.urandom(16).hex()
        event = digest(self._salt.encode() + payload)
        line = f"{digest(connection)[:6]}{event}\n".encode()
        try:
            with open(self._path, "ab") as file:
                file.write(line)
        except OSError:
            return os.urandom(16).hex()
        return f"{event}-{self._seen.count(line)}"

    def _open(self, is_new: bool) -> None:
        start = self._start()
        if start is None or (is_new and start.get("folder") != self.folder):
            self._create(replacing=os.path.exists(self._path) and (start is not None or self._start() is None))
            start = self._start()
        if start:
            self.folder, self._salt = str(start.get("folder")), str(start.get("salt"))
            os.utime(self._path)  # for `latest_in`, also while nothing is recorded

    def _start(self) -> dict[str, object] | None:
        try:
            with open(self._path, "rb") as file:
                first, _, self._seen = file.read().partition(b"\n")
        except FileNotFoundError:
            return None
        return quick_json.object_in(first)

    def _create(self, *, replacing: bool) -> None:
        folder = os.path.dirname(self._path)
        os.makedirs(home(), mode=0o700, exist_ok=True)
        os.makedirs(folder, mode=0o700, exist_ok=True)
        draft = f"{self._path}.{os.getpid()}"
        with open(draft, "w", encoding="utf-8") as file:
            file.write(quick_json.text_of({"folder": self.folder, "salt": os.urandom(8).hex()} | self._names) + "\n")
        try:
            (os.replace if replacing else os.link)(draft, self._path)
        except FileExistsError:
            pass  # another hook was first
        for entry in os.scandir(folder):
            if entry.path == draft or entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.remove(entry.path)


def latest_in(folder: str, agent: str, since: float) -> str:
    """The id of that agent's session which began in the folder and had the latest event, or nothing."""
    from contextlib import suppress

    found = [(since, "")]
    with suppress(FileNotFoundError), os.scandir(os.path.join(home(), "sessions")) as entries:
        for entry in entries:
            with suppress(OSError):
                if (at := entry.stat().st_mtime) > since:
                    with open(entry.path, "rb") as file:
                        start = quick_json.object_in(file.readline()) or {}
                    if start.get("folder") == folder and agent in ("", start.get("agent")):
                        found.append((at, str(start.get("session", ""))))
    return max(found)[1]
