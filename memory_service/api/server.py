"""Listening: a service, its application and uvicorn, from start to stop."""

import asyncio
import errno
import gc
import logging
import signal
import socket
import sys
import threading
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import Any, TypeVar

import uvicorn

from memory_service.api import logs, workers
from memory_service.api.app import guarded_application
from memory_service.api.connections import MOST_CONNECTIONS, Connection
from memory_service.api.guard import is_loopback
from memory_service.api.owner import OwnerKey, owner_key
from memory_service.api.replay import keep_replaying
from memory_service.protocol.errors import SetupError
from memory_service.service import keys
from memory_service.service.lifecycle import in_background, open_database, open_service
from memory_service.service.runtime import threads
from memory_service.service.runtime.service import Service
from memory_service.settings import Settings

log = logging.getLogger(__name__)

R = TypeVar("R")

_GRACE_SECONDS = 20
_ALLOCATIONS_BETWEEN_COLLECTIONS = 2_500  # more than a search holds at once
_MOST_EMBEDDED_WORKERS = 8  # ten connections each, of PostgreSQL's hundred


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it has stopped, before we had stopped the database."""
        yield


def bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is in use. Is the service running already? Or choose a --port.") from error
        raise SetupError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
    # Connections inherit this. Without uvloop nothing else sets it, and each reply would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def listening(service: Service, listener: socket.socket, key: OwnerKey | None = None) -> AsyncIterator[str]:
    """Serves until the block is left, then lets the requests under way finish. Yields the URL."""
    app = guarded_application(service, key)
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http=Connection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield url_of(listener)
    finally:
        server.should_exit = True
        await serving


async def serve(settings: Settings, host: str, port: int, worker_count: int = 1) -> None:
    """Until SIGINT or SIGTERM."""
    stop = _prepare_process(settings)
    if settings.database_url is None and worker_count > _MOST_EMBEDDED_WORKERS:
        raise SetupError(f"The embedded database has room for {_MOST_EMBEDDED_WORKERS} workers; use an external one.")
    async with AsyncExitStack() as stack:
        if worker_count > 1 or not is_loopback(host):
            # Held to the end, so the embedded server does not stop and start as workers come and go.
            database = await stack.enter_async_context(open_database(settings))
            if not is_loopback(host) and not await keys.listed(database):
                raise SetupError(
                    f"The service has no keys, so it listens on this machine only, and not on {host}. "
                    "Make one with `memory-service keys create`."
                )
        listener = stack.enter_context(bind(host, port))
        key = stack.enter_context(owner_key(settings.home, listener.getsockname()[1]))
        if worker_count > 1:
            await stack.enter_async_context(workers.running(partial(_work, settings, listener, key), worker_count))
            stack.callback(listener.close)  # or new callers would queue while the workers finish
        else:
            service = await stack.enter_async_context(open_service(settings))
            await stack.enter_async_context(listening(service, listener, key))
        await stack.enter_async_context(in_background(keep_replaying(listener)))
        log.info("Listening on %s", url_of(listener))
        await stop.wait()
        log.info("Stopping")


def _work(settings: Settings, listener: socket.socket, key: OwnerKey, parent: workers.Parent) -> None:
    async def work() -> None:
        stop = _prepare_process(settings)
        parent.gone().add_done_callback(lambda _: stop.set())
        async with open_service(settings) as service, listening(service, listener, key):
            parent.tell(None)
            await stop.wait()

    try:
        run(work())
    except SetupError as error:
        parent.tell(str(error))
    threads.exit_if_any_is_abandoned(0)


def _prepare_process(settings: Settings) -> asyncio.Event:
    """Returns the event that a stop signal sets."""
    logs.configure(as_json=settings.json_logs)
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * MOST_CONNECTIONS if most == resource.RLIM_INFINITY else min(2 * MOST_CONNECTIONS, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
    return stop


def run(main: Coroutine[Any, Any, R]) -> R:
    gc.freeze()  # what has been imported stays, and need not be looked through again
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        import uvloop
    except ImportError:  # Windows
        return asyncio.run(main)
    return uvloop.run(main)
