"""Whom PostgreSQL runs as. It refuses to run as root, so root lends it an account."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from memory_service.store.embedded.errors import USE_EXTERNAL, EmbeddedError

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
