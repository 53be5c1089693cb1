"""A real service on a store that is deleted afterwards, for the demo, `eval` and the benchmarks."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from queue import Queue

from memory_service.client import Client
from memory_service.local.address import OWNER_HEADER, owner_key_name
from memory_service.protocol.errors import SetupError

_LISTENING = re.compile(r"Listening on (http://[\w.:\[\]]+)")
_ROUTINE = re.compile(r'[\d:]+ INFO |\{.*"level": ?"info"', re.IGNORECASE)


@dataclass(frozen=True)
class Running:
    process: "subprocess.Popen[str]"
    url: str


@contextmanager
def serving(environment: Mapping[str, str], *arguments: str) -> Iterator[Running]:
    """`memory-service serve` on a free port, in a process of its own. Its warnings and progress are passed on."""
    command = [sys.executable, "-m", "memory_service", "serve", "--port", "0", *arguments]
    process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, encoding="utf-8", errors="replace")
    urls: Queue[str | None] = Queue()

    def relay() -> None:
        assert process.stderr
        with process.stderr as lines:
            for line in lines:
                if found := _LISTENING.search(line):
                    urls.put(found[1])
                elif not _ROUTINE.match(line):
                    sys.stderr.write(line)
        urls.put(None)

    threading.Thread(target=relay, daemon=True).start()
    try:
        if (url := urls.get()) is None:
            raise SetupError("The service did not start; its own message is above.")
        yield Running(process, url)
    finally:
        process.terminate()
        process.wait()


@dataclass(frozen=True)
class Throwaway:
    client: Client
    home: Path
    pid: int


@contextmanager
def throwaway_service(home: Path | None = None, **settings: str) -> Iterator[Throwaway]:
    """A service whose model has loaded, or failed to. Its store is deleted afterwards, unless `home` keeps it.

    `settings` are environment variables.
    """
    with tempfile.TemporaryDirectory(prefix="memory-service-") as temporary:
        home = home or Path(temporary)
        # Never the user's own database, even when they have an external one.
        environment = {**os.environ, "MEMORY_HOME": str(home), "MEMORY_DATABASE_URL": "", **settings}
        with serving(environment) as running, Client(running.url, timeout=3600) as client:
            client.http.headers.pop("Authorization", None)
            client.http.headers[OWNER_HEADER] = (
                (home / owner_key_name(running.url.rpartition(":")[2])).read_text().strip()
            )
            while client.health().model_state == "loading":
                time.sleep(0.01)
            yield Throwaway(client, home, running.process.pid)
