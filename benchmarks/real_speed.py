"""Speed and size on real sessions: `python -m benchmarks.real_speed DATA [--palace PYTHON]`."""

import argparse
import gzip
import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.measuring import Data, Ours, Ratio, in_turns, ours, p50, print_ratios, print_table, scratch
from benchmarks.palace import Palace
from benchmarks.sessions import CONTEXT_CHARS, holds, ingest, told


def ratios(data: Data, palace: Path | None = None) -> list[Ratio]:
    folders = sorted(path.parent for path in data.folder.glob("sessions/*/set.json"))
    with ours() as service, scratch() as work:
        service.settle()
        empty, began = _bytes_of(service), time.perf_counter()
        ingest(service, folders)
        while (health := service.call("GET", "/health"))["pending_embeddings"] > health["pending_hidden"]:
            time.sleep(0.5)
        first = time.perf_counter() - began
        service.settle()
        began = time.perf_counter()
        ingest(service, folders)
        again = time.perf_counter() - began
        stored, read = (_bytes_of(service) - empty) / 1e6, sum(_unpack(one, work / one.name) for one in folders) / 1e6
        print_table(["Transcripts, MB", "Stored, MB", "For each MB"], [[read, stored, stored / read]])
        answered = _answered(folders, partial(_contexts, service))
        times = _recall_times(service, data, folders)
        peer = palace and Palace(palace, work / "palace")
        mined = peer and sum(peer.mine(work / folder.name) for folder in folders)
        peer_answered = peer and _answered(folders, peer.found)
    return [
        Ratio("The answer is in 4,000 characters, against MemPalace, %", answered, peer_answered, None),
        Ratio("Search p50 on real sessions, against LoCoMo's short turns, ms", times["real"], times["short"], 1.5),
        Ratio("The prompt hook there, against a search, ms", times["prompt"], times["real"], 1.5),
        Ratio("The briefing there, against a search, ms", times["briefing"], times["real"], 1.5),
        Ratio("From `ingest` until ordinary search has every vector, against MemPalace, s", first, mined, 0.33),
        Ratio("Ingesting the same files again, against the first time, s", again, first, 0.03),
    ]


def _bytes_of(service: Ours) -> int:
    return int(service.call("GET", "/v1/stats")["database_bytes"])


def _recall_times(service: Ours, data: Data, folders: Sequence[Path]) -> dict[str, float]:
    talk = data.conversation
    service.store(list(talk.records.values()))
    asked = [(folder.name, one["query"]) for folder in folders for one in _questions(folder)]
    times = in_turns(
        {
            "short": (lambda one: service.search(one.query, project="default"), talk.questions),
            "real": (lambda one: service.search(one[1], project=one[0]), asked),
            "prompt": (lambda one: told(service, one[0], "UserPromptSubmit", prompt=one[1]), asked),
            "briefing": (lambda one: told(service, one[0], "SessionStart", source="startup"), asked),
        }
    )
    return {name: p50(its) for name, its in times.items()}


def _questions(folder: Path) -> list[Any]:
    return list(json.loads((folder / "set.json").read_bytes())["questions"])


def _unpack(folder: Path, into: Path) -> int:
    into.mkdir(parents=True)
    return sum((into / file.stem).write_bytes(gzip.decompress(file.read_bytes())) for file in folder.glob("*.jsonl.gz"))


def _answered(folders: Sequence[Path], found: Callable[[str, list[str]], Iterable[str]]) -> float:
    """The percentage of questions whose answer is in the first 4,000 characters of what is found."""
    held = []
    for folder in folders:
        questions = [one for one in _questions(folder) if one["answers"]]
        texts = found(folder.name, [one["query"] for one in questions])
        held += [holds(text[:CONTEXT_CHARS], one["answers"]) for text, one in zip(texts, questions, strict=True)]
    return 100 * fmean(held)


def _contexts(service: Ours, project: str, queries: list[str]) -> Iterator[str]:
    return (service.client.context(query, project=project, max_chars=CONTEXT_CHARS).text for query in queries)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--palace", type=Path, help="the Python of an environment that has MemPalace")
    arguments = parser.parse_args()
    print_ratios(ratios(Data(arguments.data), arguments.palace))
