"""Sharing one server among processes: the first one in starts it, and the last one out stops it.

It is our own because the wheel's fails on paths with spaces, can admit other users, and leaves orphans.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from memory_service.postgres import stores
from memory_service.postgres.binaries import require_programs
from memory_service.postgres.files import USE_EXTERNAL, EmbeddedError, Layout, Lock, claim_folder
from memory_service.postgres.server import PORT, Server, server_name
from memory_service.postgres.stores import DATABASE, USER, create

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


class EmbeddedPostgres:
    """A running server. `url` reaches its database as the superuser, and stays the same across restarts."""

    def __init__(self, layout: Layout, server: Server, address: Address) -> None:
        self.url = address.url
        self._layout = layout
        self._server = server
        self._address = address
        self._guard = threading.Lock()
        self._closed = False

    def ensure_running(self) -> None:
        """Start the server again if it has died. Cheap while it is healthy; does nothing once the context has ended."""
        with self._guard, _explained(self._layout.root):
            if self._closed:
                return
            self._address.ensure()
            self._server.trim_log()
            stores.remove_old(self._layout)
            if not self._server.is_ready():
                with Lock(self._layout.control_lock) as control:
                    control.take()
                    self._server.start()

    def copy_before(self, migration: str) -> Path:
        """Copy the store. `ensure_running` removes the copy when it is a few days old."""
        with _explained(self._layout.root):
            return stores.make(self._layout, self.url, migration)

    def remove_copies(self) -> None:
        with _explained(self._layout.root):
            stores.remove_copies(self._layout)

    def size(self) -> int:
        """The bytes of all its files, with the copies."""
        return stores.size_of(self._layout.root)

    def _close(self) -> None:
        with self._guard:
            self._closed = True
            self._address.remove()


@contextmanager
def embedded_postgres(home: Path) -> Iterator[EmbeddedPostgres]:
    """Use the store in `home`, creating it and starting its server as needed."""
    require_programs()
    with ExitStack() as stack:
        with _explained(home):
            layout = Layout.prepare(home)
            membership = stack.enter_context(Lock(layout.users_lock))
            with Lock(layout.control_lock) as control:
                control.take()
                if not layout.data.exists():
                    create(layout)
                name = server_name(layout)
                membership.share()
            server = Server(layout, name)
            stack.enter_context(_stand_in(layout, name))
            stack.callback(stop_if_unused, layout, server)
            stack.callback(membership.release)
            postgres = EmbeddedPostgres(layout, server, Address(layout.data))
            stack.callback(postgres._close)
        postgres.ensure_running()
        yield postgres


def stop_if_unused(layout: Layout, server: Server) -> None:
    with _explained(layout.root):
        try:
            with Lock(layout.control_lock) as control, Lock(layout.users_lock) as users:
                control.take()
                if users.try_take():
                    server.stop()
        except FileNotFoundError:  # deleted while in use: there is nothing left to save
            server.kill()


@contextmanager
def _stand_in(layout: Layout, name: str) -> Iterator[None]:
    """Keep a process that leaves in our place if we are killed, so that the server is never an orphan.

    It is a shell, which costs next to nothing while it waits. A line from us dismisses it; our death closes the pipe
    without one.
    """
    leave = [sys.executable, "-m", f"{__package__}.leave", str(layout.root), name]
    shell = subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _ || exec "$@"', "memory-service-stand-in", *leave],
        cwd=Path(__file__).parents[2],  # where `-m` finds this very package
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        shell.communicate(b"\n")


@contextmanager
def _explained(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EmbeddedError(
            f"The embedded PostgreSQL cannot run in {place}: {error}. "
            f"Use a folder of your own on a local disk with free space, or {USE_EXTERNAL}."
        ) from error


def _usable(folder: Path) -> bool:
    # Drivers split a host at its commas, even at quoted ones.
    path = str(folder / f".s.PGSQL.{PORT}")
    return len(os.fsencode(path)) <= _SOCKET_PATH_BYTES and path.isprintable() and "," not in path


def _short_folder() -> Path:
    fits = _usable(Path(tempfile.gettempdir(), "memory-service-12345678", "db"))
    return Path(tempfile.mkdtemp(prefix="memory-service-", dir=None if fits else "/tmp"))
