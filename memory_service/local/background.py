"""The process of the background service. The hook imports this only when the service is away."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import IO, Any

import psutil

from memory_service.local.address import home
from memory_service.local.wire import host_and_port

_LOG_BYTES = 5 << 20


def service_process(url: str) -> psutil.Process | None:
    """The service that was started for this address, if it lives. A recycled process id is not mistaken for it."""
    try:
        with open(_pid_path(url), encoding="ascii") as file:
            process = psutil.Process(int(file.read()))
        wanted = _arguments(url)
        return process if process.cmdline()[-len(wanted) :] == wanted else None
    except (OSError, ValueError, psutil.Error):
        return None


def spawn_service(url: str, log: str) -> None:
    """Of any number of callers at once, one starts it."""
    from filelock import FileLock

    os.makedirs(home(), mode=0o700, exist_ok=True)
    os.makedirs(os.path.dirname(log), mode=0o700, exist_ok=True)
    with FileLock(f"{_pid_path(url)}.lock", timeout=30):
        if service_process(url):
            return
        with suppress(OSError):
            if os.path.getsize(log) > _LOG_BYTES:
                os.replace(log, f"{log}.1")
        with open(log, "ab") as output:
            child = _detached(_arguments(url), output)
        with open(_pid_path(url), "w", encoding="ascii") as file:
            file.write(str(child.pid))
        # For an instant a new process has no command line, and the next caller would take it for dead.
        while child.poll() is None and not service_process(url):
            time.sleep(0.005)


def run_go_between(module: str, url: str, seconds: float) -> bool:
    try:
        return _detached([module, url], subprocess.DEVNULL).wait(seconds) == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def stop_service(process: psutil.Process, seconds: float) -> bool:
    """Asks it to finish its requests and stop its database, and tells whether it has."""
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True


def _arguments(url: str) -> list[str]:
    host, port = host_and_port(url)
    return ["memory_service", "serve", "--host", host, "--port", str(port)]


def _pid_path(url: str) -> str:
    return os.path.join(home(), f"service-{host_and_port(url)[1]}.pid")


def _detached(arguments: list[str], output: IO[bytes] | int) -> "subprocess.Popen[bytes]":
    """`-P` keeps a project's own modules from being imported in place of ours."""
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    environment = os.environ | {"MEMORY_HOME": home()}
    if os.path.isdir(model := environment.get("MEMORY_MODEL", "")):
        environment["MEMORY_MODEL"] = os.path.abspath(model)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        cwd=os.path.abspath(os.sep),  # or it would keep a project's folder from being unmounted or deleted
        env=environment,
        **apart,
    )
