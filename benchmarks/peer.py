"""mcp-memory-service, the fastest other local memory server, through its REST API and with its own defaults."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download

from benchmarks.measuring import Http


class Peer(Http):
    def __init__(self, url: str, pid: int) -> None:
        super().__init__(url)
        self.pid = pid

    def capture(self, content: str) -> None:
        # With a conversation's id it keeps similar turns, and spares itself the search for them.
        self.call("POST", "/api/memories", {"content": content, "conversation_id": "one"})

    def found(self, query: str) -> list[str]:
        reply = self.call("POST", "/api/search", {"query": query, "n_results": 10})
        return [hit["memory"]["content"] for hit in reply["results"]]


def prepare(home: Path) -> None:
    """Put its model where it looks for it."""
    folder = home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
    folder.mkdir(parents=True)
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), folder)


@contextmanager
def peer(python: Path, home: Path) -> Iterator[Peer]:
    """`python` is that of an environment that has it installed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "HF_HUB_OFFLINE": "1",
        "ORT_DISABLE_TELEMETRY": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_MEMORY_USE_ONNX": "1",
        "MCP_MDNS_ENABLED": "false",
        "MCP_ALLOW_ANONYMOUS_ACCESS": "true",
        "MCP_HTTP_HOST": "127.0.0.1",
    }
    command = [python, "-m", "uvicorn", "mcp_memory_service.web.app:app", "--host=127.0.0.1", f"--port={port}"]
    with (home / "log").open("wb") as log:
        process = subprocess.Popen([*command, "--log-level=warning"], env=environment, cwd=home, stdout=log, stderr=log)
    try:
        while not _listens(port):
            assert process.poll() is None, (home / "log").read_text()
            time.sleep(0.01)
        yield Peer(f"http://127.0.0.1:{port}", process.pid)
    finally:
        process.terminate()
        process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
