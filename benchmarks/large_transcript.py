"""How much memory `ingest` needs for a very large transcript.

    python -m benchmarks.large_transcript [--gigabytes 2]

Writes a Codex rollout in which each turn reads files, shows an image, runs the tests and answers, and ingests it into a
throw-away service. Exits 1 if the command's peak is over 300 MB.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from benchmarks.measuring import ours

MOST_MEGABYTES = 300
START = datetime(2026, 3, 3, tzinfo=UTC)
SOURCE = "".join(f"def step_{number}(queue):\n    return queue.take({number})\n" for number in range(800))
IMAGE = "data:image/png;base64," + "iVBORw0K" * 100_000


def call(call_id, name, given, output):
    yield "response_item", {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(given)}
    yield "response_item", {"type": "function_call_output", "call_id": call_id, "output": output}


def rows():
    ended = "Process exited with code 0\nOutput:\n"
    yield "session_meta", {"id": "large", "cwd": "/code/shop"}
    for turn in count():
        yield "event_msg", {"type": "user_message", "message": f"Look at step {turn}."}
        for file in range(6):
            yield from call(f"read-{turn}-{file}", "exec_command", {"cmd": f"cat step_{file}.py"}, ended + SOURCE)
        yield from call(f"view-{turn}", "view_image", {"path": "a.png"}, [{"type": "input_image", "image_url": IMAGE}])
        yield from call(f"test-{turn}", "exec_command", {"cmd": "pytest"}, f"{ended}{turn + 1} passed in 2s")
        answer = f"Step {turn} takes its job from the queue before it takes the lock, so two workers can get one job."
        yield "response_item", {"type": "message", "role": "assistant", "content": [{"text": answer}]}


def write(path, size):
    with path.open("w") as file:
        for second, (kind, payload) in enumerate(rows()):
            moment = (START + timedelta(seconds=second)).isoformat()
            size -= file.write(json.dumps({"timestamp": moment, "type": kind, "payload": payload}) + "\n")
            if size <= 0:
                return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    gigabytes = parser.parse_args().gigabytes
    with tempfile.TemporaryDirectory() as folder, ours() as service:
        client = service.client
        write(path := Path(folder, "rollout.jsonl"), gigabytes * 1e9)
        started = time.monotonic()
        command = [sys.executable, "-m", "memory_service", "ingest", path, "--project", "large"]
        _, status, usage = os.wait4(subprocess.Popen(command, env=os.environ | {"MEMORY_URL": client.url}).pid, 0)
    megabytes = usage.ru_maxrss / 1e6 * (1 if sys.platform == "darwin" else 1024)
    print(f"{gigabytes:g} GB in {time.monotonic() - started:.0f} s, with a peak of {megabytes:.0f} MB")
    return status != 0 or megabytes > MOST_MEGABYTES


if __name__ == "__main__":
    sys.exit(main())
