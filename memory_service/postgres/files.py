"""Where a store's files are, whom they belong to, and their locks."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

USE_EXTERNAL = "set MEMORY_DATABASE_URL to a PostgreSQL server that has pgvector"

MAJOR_VERSION = 18


class EmbeddedError(Exception):
    """The embedded PostgreSQL cannot run. The message names the cause and the fix."""


@dataclass(frozen=True)
class Layout:
    root: Path

    @classmethod
    def of(cls, home: Path) -> Self:
        return cls(home.expanduser().resolve() / "postgres")

    @classmethod
    def prepare(cls, home: Path) -> Self:
        """Make the store's folder in `home`, closed to every other user."""
        root = cls.of(home).root
        root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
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


if sys.platform != "win32":
    import pwd


# Distributions give these ids to no one, and they fit the 16 bits that containers map.
_RESERVED_IDS = range(65432, 65000, -1)


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int


def server_account() -> Account | None:
    """None for the current user. For root, an unused id: as `nobody`, the server would be open to other daemons."""
    if os.geteuid() != 0:
        return None
    uid = next(uid for uid in _RESERVED_IDS if not _has_name(uid))
    return Account(uid, uid)


def setup_account() -> Account | None:
    """The account that creates the still empty store: `initdb` insists on one that has a name."""
    if os.geteuid() != 0:
        return None
    try:
        entry = pwd.getpwnam("nobody")
    except KeyError:
        raise EmbeddedError(
            "PostgreSQL cannot run as root, and this system has no user `nobody` to create the database as. "
            f"Run as an ordinary user, or {USE_EXTERNAL}."
        ) from None
    return Account(entry.pw_uid, entry.pw_gid)


def hand_over(folder: Path, account: Account | None) -> None:
    """Give PostgreSQL its data folder as it wants it: a copy or a restored backup has other owners and modes."""
    folder.chmod(0o700)
    if account is None or folder.stat().st_uid == account.uid:
        return
    # The folder itself goes last, so that an interrupted handover is repeated.
    for path in [*folder.rglob("*"), folder]:
        os.chown(path, account.uid, account.gid, follow_symlinks=False)


def _has_name(uid: int) -> bool:
    try:
        pwd.getpwuid(uid)
    except KeyError:
        return False
    return True


if sys.platform != "win32":
    import fcntl


class Lock:
    """An open lock file. Two of them exclude each other within one process too."""

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A child that inherited the descriptor goes on holding the lock.
        os.close(self.descriptor)

    def take(self) -> None:
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)

    def try_take(self) -> bool:
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def share(self) -> None:
        fcntl.flock(self.descriptor, fcntl.LOCK_SH)

    def release(self) -> None:
        fcntl.flock(self.descriptor, fcntl.LOCK_UN)
