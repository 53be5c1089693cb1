"""The way to the server's socket."""

import os
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from memory_service.store.embedded.creation import DATABASE, USER
from memory_service.store.embedded.folders import claim_folder
from memory_service.store.embedded.settings import PORT

_SOCKET_PATH_BYTES = 103  # on macOS; Linux allows 107


class Address:
    """The data folder, which holds the socket, or a short private link to it when its own path will not do."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._link = None if _usable(data) else _short_folder() / "db"
        self.url = f"postgresql://{USER}@/{DATABASE}?host={quote(str(self._link or data))}&port={PORT}"

    def ensure(self) -> None:
        """Make the link, also after a cleaner of temporary files has removed it."""
        if self._link:
            claim_folder(self._link.parent, 0o700)
            if not self._link.is_symlink():
                self._link.symlink_to(self._data)

    def remove(self) -> None:
        if self._link:
            shutil.rmtree(self._link.parent, ignore_errors=True)


def _usable(folder: Path) -> bool:
    # Drivers split a host at its commas, even at quoted ones.
    path = str(folder / f".s.PGSQL.{PORT}")
    return len(os.fsencode(path)) <= _SOCKET_PATH_BYTES and path.isprintable() and "," not in path


def _short_folder() -> Path:
    fits = _usable(Path(tempfile.gettempdir(), "memory-service-12345678", "db"))
    return Path(tempfile.mkdtemp(prefix="memory-service-", dir=None if fits else "/tmp"))
