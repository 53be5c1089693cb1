"""The time and new ids, which pure code takes as arguments."""

import secrets
import threading
import time
from datetime import UTC, datetime
from uuid import UUID

_lock = threading.Lock()
_last_tick = 0


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> UUID:
    """A version 7 UUID. Those of one process always grow, so records of one instant keep the order of their capture."""
    global _last_tick
    with _lock:
        tick = _last_tick = max(_last_tick + 1, (time.time_ns() << 12) // 1_000_000)
    milliseconds, fraction = divmod(tick, 1 << 12)
    return UUID(int=milliseconds << 80 | 7 << 76 | fraction << 64 | 2 << 62 | secrets.randbits(62))
