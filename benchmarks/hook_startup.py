"""How long `memory-hook` takes, as a multiple of a bare Python start-up.

    python -m benchmarks.hook_startup [--runs 40]

The commands take turns, so that a busy machine slows them alike. The hook runs in a git checkout against a real
service, and its time includes the commit. Exits 1 if a tool event takes more than three bare start-ups.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import ours

MOST_TIMES = 3
BARE = "bare Python"
TOOL_EVENT = "tool event"


def shell(command, output):
    response = {"stdout": output, "stderr": "", "interrupted": False}
    fields = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": response}
    return {"hook_event_name": "PostToolUse", **fields}


def cases(url, closed_url):
    """For each row: the address, and the payload."""
    listing = shell("ls src", "cart.py\norders.py\n" * 10)
    return {
        TOOL_EVENT: (url, listing),
        "test run": (url, shell("pytest -q", "42 passed in 1.3s")),
        "prompt": (url, {"hook_event_name": "UserPromptSubmit", "prompt": "why does the cart forget its coupon?"}),
        "session start": (url, {"hook_event_name": "SessionStart", "source": "startup"}),
        "tool event, spooled": (closed_url, listing),
    }


def milliseconds(command, payload, folder, settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MEMORY_", "PYTHON"))}
    data = json.dumps(payload | {"session_id": "benchmark", "cwd": str(folder)}).encode()
    started = time.perf_counter()
    subprocess.run(command, input=data, env=inherited | settings, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - started) * 1000


def measure(runs):
    """The median of each row, in milliseconds."""
    hook = [str(Path(sys.executable).with_name("memory-hook")), "claude-code"]
    with ours() as service, tempfile.TemporaryDirectory() as temporary, socket.socket() as closed:
        client = service.client
        closed.bind(("127.0.0.1", 0))
        folder = Path(temporary)
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        rows = cases(client.url, f"http://127.0.0.1:{closed.getsockname()[1]}")
        times = {name: [] for name in (BARE, *rows)}
        for _ in range(runs):
            times[BARE].append(milliseconds([sys.executable, "-c", "pass"], {}, folder, {}))
            for name, (url, payload) in rows.items():
                settings = {"MEMORY_URL": url, "MEMORY_HOME": str(folder / url.rpartition(":")[2])}
                times[name].append(milliseconds(hook, payload, folder, settings))
        stored = client.recent(kinds=["execution_fact"]).results
        if not stored or len(list(folder.glob("*/spool/*.json"))) != runs:
            sys.exit("The hook did not store or spool what it was given, so its times mean nothing.")
    return {name: statistics.median(values) for name, values in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=40)
    medians = measure(parser.parse_args().runs)
    for name, median in medians.items():
        print(f"{name:22} {median:6.1f} ms  {median / medians[BARE]:4.1f}x")
    sys.exit(medians[TOOL_EVENT] > MOST_TIMES * medians[BARE])


if __name__ == "__main__":
    main()
