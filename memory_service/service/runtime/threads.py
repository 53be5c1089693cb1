"""Keeping slow work off the event loop."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

R = TypeVar("R")

_QUICK_CHARS = 8_000
_ABANDONABLE = "abandonable"


async def by_size(chars: int, work: Callable[[], R]) -> R:
    """Work on a short text takes less time than handing it to a thread."""
    return work() if chars <= _QUICK_CHARS else await asyncio.to_thread(work)


def abandonable(work: Callable[[], R]) -> asyncio.Future[R]:
    """Run in a thread that does not hold up the process's exit, as a download in an executor would."""
    future: Future[R] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name=_ABANDONABLE, daemon=True).start()
    return asyncio.wrap_future(future)


def exit_if_any_is_abandoned(code: int) -> None:
    """Python ends such a thread as it shuts down, and that aborts the process if the thread is in a model's C++."""
    if any(thread.name == _ABANDONABLE for thread in threading.enumerate()):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
