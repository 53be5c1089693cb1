"""Sharing one server among processes: the first one in starts it, and the last one out stops it."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memory_service.store.embedded.address import Address
from memory_service.store.embedded.creation import create
from memory_service.store.embedded.errors import USE_EXTERNAL, EmbeddedError
from memory_service.store.embedded.folders import Layout
from memory_service.store.embedded.locks import Lock
from memory_service.store.embedded.server import Server, server_name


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
            if not self._server.is_ready():
                with Lock(self._layout.control_lock) as control:
                    control.take()
                    self._server.start()

    def _close(self) -> None:
        with self._guard:
            self._closed = True
            self._address.remove()


@contextmanager
def embedded_postgres(home: Path) -> Iterator[EmbeddedPostgres]:
    """Use the store in `home`, creating it and starting its server as needed."""
    if sys.platform == "win32":
        raise EmbeddedError(f"The embedded PostgreSQL needs Unix sockets. Run in WSL, or {USE_EXTERNAL}.")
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
        cwd=Path(__file__).parents[3],  # where `-m` finds this very package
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
