"""Bringing up the background service. The modules that this takes are imported only when it has to be done."""

import os
import sys
import time

from memory_service.local import wire
from memory_service.local.address import home, is_local, pid_file, service_url, switch
from memory_service.local.versions import is_older, version_in


def ensure_running(seconds: float = 60) -> bool:
    """Whether the service answers, having started it if it is local and `MEMORY_AUTOSTART` is not off. It blocks."""
    url = service_url()
    if not may_start(url):
        return answers(url, min(seconds, 5))
    return start(url, seconds)


def may_start(url: str) -> bool:
    return can_start(url) and switch("MEMORY_AUTOSTART", True) is not False


def can_start(url: str) -> bool:
    """HTTPS or a path means a proxy in front of a service that someone else runs."""
    port = url.rpartition(":")[2]
    is_plain = url.startswith("http://") and is_local(url) and port.isdecimal() and 0 < int(port) < 1 << 16
    return is_plain and _has_the_service()


def _has_the_service() -> bool:
    """The light distribution has the hook without it."""
    return os.path.exists(os.path.join(os.path.dirname(os.path.dirname(__file__)), "__main__.py"))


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


def runs_older(url: str, seconds: float) -> bool:
    """Whether an older release answers there."""
    try:
        return is_older(version_in(wire.request(url, "/health", None, seconds)[1]))
    except OSError:
        return False


def needs_start(url: str, seconds: float) -> bool:
    """Whether the port is free, or an older release has it that was started in the background of this home."""
    if is_free(url, seconds):
        return True
    if not os.path.exists(pid_file(wire.host_and_port(url)[1])) or not runs_older(url, seconds):
        return False

    from memory_service.local import background

    return background.service_process(url) is not None


def start(url: str, seconds: float) -> bool:
    """Starts the service if it needs that, and waits until it answers or has died."""
    deadline = time.monotonic() + seconds
    if not needs_start(url, seconds):
        return answers(url, deadline - time.monotonic())

    from memory_service.local import background

    # Through a go-between that exits, the service is no descendant of an agent, which may end its own with itself.
    if not background.run_go_between("memory_service.local.launch", url, seconds):
        return False
    return _awaited(url, deadline)


def start_again(url: str, settings: dict[str, str], seconds: float) -> bool:
    """For a background service that was stopped, with the settings that it had."""
    from memory_service.local import background

    background.ensure_service(url, log_path(), is_outdated=lambda: False, settings=settings)
    return _awaited(url, time.monotonic() + seconds)


def _awaited(url: str, deadline: float) -> bool:
    from memory_service.local import background

    while (left := deadline - time.monotonic()) > 0:
        alive = background.service_process(url) is not None
        if (answered := answers(url, left)) or not alive:
            return answered
        time.sleep(0.05)
    return False


def log_path() -> str:
    return os.path.join(home(), "logs", "service.log")


if __name__ == "__main__":
    from memory_service.local.background import ensure_service

    ensure_service(sys.argv[1], log_path(), is_outdated=lambda: runs_older(sys.argv[1], 5))
