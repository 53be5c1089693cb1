"""Listening: a service, its application and uvicorn, from start to stop."""

import asyncio
import errno
import logging
import signal
import socket
import threading
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

import uvicorn

from memory_service.api.app import open_app
from memory_service.api.guard import is_loopback
from memory_service.protocol.errors import SetupError
from memory_service.service.core import Service
from memory_service.service.lifecycle import open_service
from memory_service.settings import Settings

log = logging.getLogger(__name__)

R = TypeVar("R")

_GRACE_SECONDS = 20


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it has stopped, before we had stopped the database."""
        yield


def bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is in use. Is the service running already? Or choose a --port.") from error
        raise SetupError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def listening(service: Service, listener: socket.socket) -> AsyncIterator[str]:
    """Serves until the block is left, then lets the requests under way finish. Yields the URL."""
    async with open_app(service) as app:
        config = uvicorn.Config(
            app,
            interface="asgi3",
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


async def serve(settings: Settings, host: str, port: int) -> None:
    """Until SIGINT or SIGTERM."""
    if not is_loopback(host):
        raise SetupError(f"The service has no keys, so it listens on this machine only, and not on {host}.")
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    with bind(host, port) as listener:
        async with open_service(settings) as service, listening(service, listener) as url:
            log.info("Listening on %s", url)
            await stop.wait()
            log.info("Stopping")


def run(main: Coroutine[Any, Any, R]) -> R:
    try:
        import uvloop
    except ImportError:  # Windows
        return asyncio.run(main)
    return uvloop.run(main)
