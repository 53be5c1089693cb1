"""The benchmarks one after another, and last the table of speed: `make bench DATA=FOLDER`."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks import real_speed, scale, speed
from benchmarks.measuring import Data, print_ratios

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", help="a folder with the sets that docs/benchmarks.md lists")
parser.add_argument("--palace", type=Path, help="the Python of an environment that has MemPalace")
parser.add_argument("--peer", type=Path, help="the Python of an environment that has mcp-memory-service")
parser.add_argument("--pages", help="a folder of linked Markdown pages, for the benchmark of context")
options = parser.parse_args()
data = Path(options.data)
sets = [data / f"{name}.json" for name in ("locomo-dev", "python-faq", "debian-faq-pt")]
if missing := [str(path) for path in (*sets, data / "kinds.jsonl") if not path.is_file()]:
    parser.error(f"{missing[0]} is missing; docs/benchmarks.md says what the folder must hold")

runs = [
    ["memory_service", "eval", *sets],
    ["memory_service", "eval", "--rerank", *sets],
    ["benchmarks.sessions", data / "sessions"],
    ["benchmarks.classifier", data / "kinds.jsonl", "--sessions", data / "sessions"],
    ["benchmarks.messages", data],
    ["benchmarks.hook_startup"],
    *([["benchmarks.context", options.pages]] if options.pages else []),
    ["benchmarks.noise", data],
]
failed = False
for run in runs:
    print("\n$ python -m", *run, flush=True)
    failed |= subprocess.run([sys.executable, "-m", *run], check=False).returncode != 0
public = Data(data)
print_ratios([*real_speed.ratios(public, options.palace), *speed.ratios(public, options.peer), *scale.ratios(public)])
sys.exit(failed)
