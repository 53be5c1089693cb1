"""Starting, recognising and stopping the PostgreSQL processes of one data folder."""

import hashlib
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from memory_service.postgres.binaries import launch
from memory_service.postgres.files import USE_EXTERNAL, EmbeddedError, Layout, Lock, hand_over, server_account
from memory_service.postgres.stores import size_of

PORT = 5432  # with no TCP, only a part of the socket's name

SETTINGS = {
    # The only way in is a socket inside the data folder.
    "listen_addresses": "",
    "port": str(PORT),
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    # A commit that was acknowledged survives a power cut.
    "fsync": "on",
    "synchronous_commit": "on",
    "full_page_writes": "on",
    "max_wal_size": "512MB",
    "min_wal_size": "32MB",
    # Short queries, on a machine that has other work to do.
    "work_mem": "16MB",
    "maintenance_work_mem": "128MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "io_method": "sync",
    "max_logical_replication_workers": "0",
    # Parallel work also needs more of /dev/shm than a container has.
    "max_parallel_workers_per_gather": "0",
    "max_parallel_maintenance_workers": "0",
    "timezone": "UTC",
    "log_timezone": "UTC",
    # No memory may reach the log. The level `log` leaves out errors, whose messages quote values; clients get those.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_parameter_max_length": "0",
    "log_parameter_max_length_on_error": "0",
    "log_checkpoints": "off",
}

_LEAST_CACHE_MEGABYTES = 256
_CONTAINER_LIMITS = Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")
_START_SECONDS = 300  # replaying the write-ahead log after a crash can take long on a slow disk
_STOP_SECONDS = 60
_KILL_SECONDS = 10
_POLL_SECONDS = 0.003
_LOG_BYTES = 1 << 20
_STATUS_LINE = 7  # of postmaster.pid


def server_name(layout: Layout) -> str:
    """A name that shows in the title of each process of this store, and of no other.

    A process id proves nothing: ids are reused, and a copied folder names the original's server.
    """
    place = os.fsencode(f"{layout.data.stat().st_ino} {layout.data}")
    return f"memory-service-{hashlib.sha256(place).hexdigest()[:12]}"


def cache_megabytes(data: Path) -> int:
    """Half of the store holds its indexes. A search is much slower where it must read those from outside the cache."""
    stored, memory = size_of(data / "base"), psutil.virtual_memory().total
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is none, or it says "max"
            memory = min(memory, int(limit.read_text()))
    return max(min(stored // 2, memory // 8) >> 20, _LEAST_CACHE_MEGABYTES)


class Server:
    """Whoever calls `start` or `stop` holds the control lock."""

    def __init__(self, layout: Layout, name: str) -> None:
        self._layout = layout
        self._name = name

    def is_ready(self) -> bool:
        return self._status() == "ready" and self._postmaster() is not None

    def start(self) -> None:
        """Return once the server accepts connections, whether it was running, starting, stopping or dead."""
        self._await(lambda: self.is_ready() or self._postmaster() is None)
        if self.is_ready():
            return
        child = self._launch()
        self._await(lambda: self.is_ready() or child.returncode is not None)
        if not self.is_ready():
            last_words = "\n".join(self._layout.log.read_text(errors="replace").splitlines()[-5:])
            raise EmbeddedError(
                f"PostgreSQL stopped while starting. The end of {self._layout.log}:\n{last_words}\n"
                f"Put that right, or {USE_EXTERNAL}."
            )

    def stop(self) -> None:
        if postmaster := self._postmaster():
            with suppress(psutil.NoSuchProcess):
                postmaster.send_signal(signal.SIGINT)  # end the sessions, write a checkpoint, exit
            _wait_for(lambda: not self._is_ours(postmaster), _STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        """End whatever is left. What was committed is in the write-ahead log."""
        _wait_for(self._kill_round, _KILL_SECONDS)

    def trim_log(self) -> None:
        log = self._layout.log
        with suppress(OSError):  # a full disk must not keep the server from starting
            if log.stat().st_size > _LOG_BYTES:
                shutil.copyfile(log, log.with_suffix(".log.old"))
                os.truncate(log, 0)  # in place: the server keeps it open

    def _launch(self) -> subprocess.Popen[bytes]:
        with Lock(self._layout.server_lock) as running, self._layout.log.open("ab") as log:
            # A backend in the middle of a query outlives a killed postmaster, and could still write to the data.
            if not running.try_take():
                self.kill()
                if not _wait_for(running.try_take, _KILL_SECONDS):
                    raise EmbeddedError(
                        f"{self._layout.data} is in use by a PostgreSQL that this process cannot see, perhaps in "
                        f"another container. Stop that one, or {USE_EXTERNAL} and share it."
                    )
            # With the lock in hand these are known to be stale; PostgreSQL would believe a reused process id.
            for stale in (self._layout.pid_file, *self._layout.data.glob(".s.PGSQL.*")):
                stale.unlink(missing_ok=True)
            account = server_account()
            hand_over(self._layout.data, account)
            own = {"cluster_name": self._name, "shared_buffers": f"{cache_megabytes(self._layout.data)}MB"}
            options = [f"--{name}={value}" for name, value in (own | SETTINGS).items()]
            child = launch(
                "postgres", options, data=self._layout.data, account=account, output=log, inherit=[running.descriptor]
            )
        threading.Thread(target=child.wait, name="postgres-exit", daemon=True).start()  # leaves no zombie
        return child

    def _await(self, condition: Callable[[], bool]) -> None:
        if not _wait_for(condition, _START_SECONDS):
            raise EmbeddedError(f"PostgreSQL did not start in {_START_SECONDS} s. See {self._layout.log} for why.")

    def _kill_round(self) -> bool:
        """Kill our processes; true when there were none."""
        left = [process for process in map(_process, psutil.pids()) if process and self._is_ours(process)]
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return not left

    def _postmaster(self) -> psutil.Process | None:
        lines = self._pid_file()
        process = _process(int(lines[0])) if lines and lines[0].isdecimal() else None
        return process if process and self._is_ours(process) else None

    def _status(self) -> str | None:
        lines = self._pid_file()
        return lines[_STATUS_LINE].strip() if len(lines) > _STATUS_LINE else None

    def _pid_file(self) -> list[str]:
        try:
            return self._layout.pid_file.read_text(errors="replace").split("\n")
        except FileNotFoundError:
            return []

    def _is_ours(self, process: psutil.Process) -> bool:
        try:
            if process.name() != "postgres" or self._name not in " ".join(process.cmdline()):
                return False
            return os.geteuid() in (0, process.uids().real)
        except psutil.Error:
            return False


def _process(pid: int) -> psutil.Process | None:
    try:
        return psutil.Process(pid)
    except psutil.Error:
        return None


def _wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
