"""Bringing up the background service. The modules that this takes are imported only when it has to be done."""

import os
import sys
import time

from memory_service.local import wire
from memory_service.local.address import home, is_local, service_url

_OFF = ("off", "false", "0", "no")


def ensure_running(seconds: float = 60) -> bool:
    """Whether the service answers, having started it if it is local and `MEMORY_AUTOSTART` is not off. It blocks."""
    url = service_url()
    if not may_start(url):
        return answers(url, min(seconds, 5))
    return start(url, seconds)


def may_start(url: str) -> bool:
    return can_start(url) and os.environ.get("MEMORY_AUTOSTART", "").strip().lower() not in _OFF


def can_start(url: str) -> bool:
    """HTTPS or a path means a proxy in front of a service that someone else runs."""
    port = url.rpartition(":")[2]
    return url.startswith("http://") and is_local(url) and port.isdecimal() and 0 < int(port) < 1 << 16


def answers(url: str, seconds: float) -> bool:
    try:
        return wire.request(url, "/health", None, seconds)[1].startswith(b"{")
    except OSError:
        return False


def is_free(url: str, seconds: float) -> bool:
    """Whether nothing listens there."""
    try:
        wire.connected(url, seconds).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


def start(url: str, seconds: float) -> bool:
    """Starts the service unless its port is taken, and waits until it answers or has died."""
    deadline = time.monotonic() + seconds
    if not is_free(url, seconds):
        return answers(url, deadline - time.monotonic())

    from memory_service.local import background

    # Through a go-between that exits, the service is no descendant of an agent, which may end its own with itself.
    if not background.run_go_between("memory_service.local.launch", url, seconds):
        return False
    while (left := deadline - time.monotonic()) > 0:
        alive = background.service_process(url) is not None
        if (answered := answers(url, left)) or not alive:
            return answered
        time.sleep(0.05)
    return False


def log_path() -> str:
    return os.path.join(home(), "logs", "service.log")


if __name__ == "__main__":
    from memory_service.local.background import spawn_service

    spawn_service(sys.argv[1], log_path())
