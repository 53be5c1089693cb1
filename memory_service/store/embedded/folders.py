"""Where a store's files are."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from memory_service.store.embedded.errors import EmbeddedError

MAJOR_VERSION = 18


@dataclass(frozen=True)
class Layout:
    root: Path

    @classmethod
    def prepare(cls, home: Path) -> Self:
        """Make the store's folder in `home`, closed to every other user."""
        home = home.expanduser().resolve()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        root = home / "postgres"
        root.mkdir(mode=0o700, exist_ok=True)
        if (owner := root.stat().st_uid) != os.geteuid():
            raise EmbeddedError(
                f"{root} belongs to another user (id {owner}). Run as that user, or take it over with `chown -R`."
            )
        root.chmod(0o700)
        return cls(root)

    @property
    def data(self) -> Path:
        return self.root / str(MAJOR_VERSION)

    @property
    def pid_file(self) -> Path:
        return self.data / "postmaster.pid"

    @property
    def log(self) -> Path:
        return self.root / "postgres.log"

    @property
    def control_lock(self) -> Path:
        """Held by whoever is creating, starting or stopping the server."""
        return self.root / "control.lock"

    @property
    def users_lock(self) -> Path:
        """Shared by every process that is using the server."""
        return self.root / "users.lock"

    @property
    def server_lock(self) -> Path:
        """Inherited by every PostgreSQL process, so free only when the last of them is gone."""
        return self.root / "server.lock"


def claim_folder(path: Path, mode: int) -> None:
    """Make or reuse a folder in a place such as /tmp, refusing one that somebody else put there."""
    path.mkdir(mode=mode, exist_ok=True)
    if path.is_symlink() or path.lstat().st_uid != os.geteuid():
        raise PermissionError(f"{path} belongs to another user")
    path.chmod(mode)
