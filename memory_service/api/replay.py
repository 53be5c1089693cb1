"""Sending the service the events that this machine's hooks spooled while it was away."""

import asyncio
import logging
import socket

from memory_service.hooks import spool

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 2.0
_TURN_SECONDS = 2.0  # which a stop may have to wait for
_LOOPBACK = {"127.0.0.1": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::1": "[::1]", "::": "[::1]"}


async def keep_replaying(listener: socket.socket) -> None:
    """Over HTTP and with the owner's key, so that the spool is no way around the guard."""
    host, port = listener.getsockname()[:2]
    while host in _LOOPBACK:
        if arrived := await asyncio.to_thread(spool.replay, f"http://{_LOOPBACK[host]}:{port}", _TURN_SECONDS):
            log.info("%d spooled events have arrived", arrived)
        else:
            await asyncio.sleep(_PAUSE_SECONDS)
