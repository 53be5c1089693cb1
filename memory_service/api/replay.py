"""Sending the service the events that this machine's hooks spooled while it was away."""

import asyncio
import logging
import socket
from functools import partial

from memory_service.hooks import losses, spool

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 2.0
_TURN_SECONDS = 2.0  # which a stop may have to wait for
_LOOPBACK = {"127.0.0.1": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::1": "[::1]", "::": "[::1]"}


async def keep_replaying(listener: socket.socket) -> None:
    """Over HTTP and with the owner's key, so that the spool is no way around the guard."""
    host, port = listener.getsockname()[:2]
    if host not in _LOOPBACK:
        return
    replay = partial(spool.replay, f"http://{_LOOPBACK[host]}:{port}", _TURN_SECONDS)
    catching_up = True  # with what the service before this one could not take
    while True:
        if lost := losses.news_for("service"):
            log.warning("%s", lost)
        if arrived := await asyncio.to_thread(replay, postponed_too=catching_up):
            log.info("%d spooled events have arrived", arrived)
        else:
            catching_up = False
            await asyncio.sleep(_PAUSE_SECONDS)
