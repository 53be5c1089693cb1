"""The process of the background service. The hook imports this only when it has to be started."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from memory_service.local.address import home, pid_file
from memory_service.local.wire import host_and_port

STOP_SECONDS = 60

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


def _services() -> dict[str, psutil.Process]:
    """All of this home that live, by their addresses."""
    ports = [path.stem.removeprefix("service-") for path in Path(home()).glob("service-*.pid")]
    urls = [f"http://{host}:{port}" for port in ports if port.isdecimal() for host in ("127.0.0.1", "[::1]")]
    return {url: process for url in urls if (process := service_process(url))}


def _settings_of(process: psutil.Process) -> dict[str, str] | None:
    """A restart keeps these. Another shell's might name another database, or another model."""
    try:
        return {name: value for name, value in process.environ().items() if name.startswith("MEMORY_")}
    except psutil.Error:
        return None


def ensure_service(url: str, log: str, is_outdated: Callable[[], bool], settings: dict[str, str] | None = None) -> None:
    """Of any number of callers at once, one starts it, or replaces one that is outdated."""
    with _turn(url):
        if process := service_process(url):
            settings = _settings_of(process)
            if not is_outdated() or not stop_service(process, STOP_SECONDS):
                return
        _spawn(url, log, settings)


def _turn(url: str) -> AbstractContextManager[object]:
    """Held by whoever starts the service."""
    from filelock import FileLock

    os.makedirs(home(), mode=0o700, exist_ok=True)
    return FileLock(f"{_pid_path(url)}.lock", timeout=2 * STOP_SECONDS)


def _spawn(url: str, log: str, settings: dict[str, str] | None) -> None:
    """With these settings, or else with this process's own."""
    os.makedirs(os.path.dirname(log), mode=0o700, exist_ok=True)
    with suppress(OSError):
        if os.path.getsize(log) > _LOG_BYTES:
            os.replace(log, f"{log}.1")
    with open(log, "ab") as output:
        child = _detached(_arguments(url), output, settings)
    with open(_pid_path(url), "w", encoding="ascii") as file:
        file.write(str(child.pid))
    # For an instant a new process has no command line, and the next caller would take it for dead.
    while child.poll() is None and not service_process(url):
        time.sleep(0.005)


def stop_those_on(database_url: str | None) -> dict[str, dict[str, str]]:
    """Stop this home's services that use that database, or the embedded one. Returns their addresses and settings."""
    stopped, ourselves = {}, (os.getpid(), os.getppid())
    for url, process in _services().items():
        settings = _settings_of(process)
        if not settings or process.pid in ourselves:
            continue
        if settings.get("MEMORY_DATABASE_URL", "").strip() == (database_url or "") and stop_service(
            process, STOP_SECONDS
        ):
            stopped[url] = settings
    return stopped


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
    return pid_file(host_and_port(url)[1])


def _detached(
    arguments: list[str], output: IO[bytes] | int, settings: dict[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    """`-P` keeps a project's own modules from being imported in place of ours."""
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    inherited = {name: value for name, value in os.environ.items() if not (settings and name.startswith("MEMORY_"))}
    environment = inherited | (settings or {}) | {"MEMORY_HOME": home()}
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
