"""Scores the content classifier on real text: `python -m benchmarks.classifier FILE [--sessions FOLDER]`.

FILE holds JSON Lines with `content`, `kind` and `origin` (`repository:file`). FOLDER has a folder of transcripts for
each project.
"""

import argparse
import hashlib
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memory_service.agents import registry
from memory_service.agents.events import Answer, Occasion, Prompt
from memory_service.agents.records import Fields, records_of
from memory_service.capture.content import Meaning, classify_content
from memory_service.embedding.loading import load_embedder
from memory_service.ingest.rows import rows_in
from memory_service.ingest.transcripts import writer_of
from memory_service.protocol.kinds import NOISE_KINDS, Kind
from memory_service.service.write.meaning import of_embedder
from memory_service.settings import Settings

Matrix = Counter[tuple[Kind, Kind]]  # by (label, guess)

# Not the classifier's own stripper, and harsher: links, quotes, tables and italics go too.
MARKDOWN = (
    (r"(?m)^[ \t]*```.*$", ""),
    (r"(?m)^[ \t]*(?:#{1,6}|[-*+>]|\d+\.)[ \t]+(?:\[[ x]\] )?", ""),
    (r"!?\[([^\]\n]*)\]\([^)\n]*\)", r"\1"),
    (r"(?m)^\|[-:| ]+\|$|^\||\|$", ""),
    (r"\*\*|`", ""),
    (r"(?<!\w)\*(\w[^*\n]*)\*", r"\1"),
)


class Row(NamedTuple):
    content: str
    kind: Kind
    repository: str


def load(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        items = [json.loads(line) for line in lines if line.strip()]
    return [Row(item["content"], Kind(item["kind"]), item.get("origin", "").partition(":")[0]) for item in items]


def load_sessions(folder: Path) -> list[Row]:
    """A project's typed prompts and final answers, each text once, labelled by where it stood in its transcript."""
    kinds = {"prompt": Kind.USER_PROMPT, "handoff": Kind.DISPATCH_SUMMARY}
    records = (record for file in sorted(folder.glob("*.jsonl*")) for record in records_in(file))
    texts = {one["content"]: kind for one in records if (kind := kinds.get(one.get("thought_type", "")))}
    return [Row(content, kind, folder.name) for content, kind in texts.items()]


def records_in(file: Path) -> Iterator[Fields]:
    rows = list(rows_in(file))
    if agent := writer_of(rows):
        lines = [(row.line, row.value) for row in rows if isinstance(row.value, dict)]
        for entry in registry.reader_of(agent).entries_of(lines, file):
            said = [event for event in entry.events if isinstance(event, Prompt | Answer)]
            yield from records_of(Occasion(agent.name, entry.name, entry.session), said)


def halves(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Splits by repository, in an order fixed by hashes, into a half to develop on and a half to leave unread."""
    sizes = Counter(row.repository for row in rows)
    digests = {name: hashlib.sha256(name.encode()).digest() for name in sizes}
    chosen: set[str] = set()
    room = len(rows) // 2
    for name in sorted(sizes, key=lambda name: (digests[name][0] % 2, digests[name])):
        if sizes[name] <= room:
            chosen.add(name)
            room -= sizes[name]
    return [row for row in rows if row.repository in chosen], [row for row in rows if row.repository not in chosen]


def without_markdown(text: str) -> str:
    for pattern, replacement in MARKDOWN:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def kind_of(text: str, meaning: Meaning | None = None) -> Kind:
    guess = classify_content(text, meaning)
    return guess.kind if guess else Kind.DURABLE_MEMORY


def confusion(rows: list[Row], meaning: Meaning | None) -> Matrix:
    return Counter((row.kind, kind_of(row.content, meaning)) for row in rows)


def macro_f1(matrix: Matrix) -> str:
    """It means little for rows that lack some kinds, as a project's do."""
    if {label for label, _ in matrix} != set(Kind):
        return ""
    appearances = Counter(kind for pair in matrix.elements() for kind in pair)
    return f"{statistics.fmean(2 * matrix[kind, kind] / count for kind, count in appearances.items()):.3f}"


def hidden_share(matrix: Matrix, *, of_noise: bool) -> str:
    hidden = [guess in NOISE_KINDS for label, guess in matrix.elements() if (label in NOISE_KINDS) == of_noise]
    return f"{sum(hidden)}/{len(hidden)} ({statistics.fmean(hidden):.1%})" if hidden else "not measured"


def print_figures(matrices: dict[str, Matrix]) -> None:
    print("| Rows | Macro-F1 | Noise caught | Others hidden |\n|---|---|---|---|")
    for name, matrix in matrices.items():
        caught, hidden = hidden_share(matrix, of_noise=True), hidden_share(matrix, of_noise=False)
        print(f"| {name} ({matrix.total():,}) | {macro_f1(matrix)} | {caught} | {hidden} |")


def print_matrix(matrix: Matrix) -> None:
    print(f"\n| Label \\ guess | {' | '.join(Kind)} |\n|---|{'---|' * len(Kind)}")
    for label in Kind:
        print(f"| {label} | {' | '.join(str(matrix[label, guess]) for guess in Kind)} |")


def cpu_milliseconds(text: str, meaning: Meaning | None) -> float:
    start = time.process_time()
    classify_content(text, meaning)
    return (time.process_time() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--sessions", type=Path, help="also score these projects' typed prompts and final answers")
    parser.add_argument("--words", action="store_true", help="do without the embedding model")
    arguments = parser.parse_args()
    parts = dict(zip(("first half", "second half"), halves(load(arguments.file)), strict=True))
    if arguments.sessions:
        parts |= {folder.name: load_sessions(folder) for folder in sorted(arguments.sessions.glob("*/"))}
    if not (rows := [row for part in parts.values() for row in part]):
        parser.error("there are no rows to score")
    settings = Settings.from_environment()
    meaning = (
        None if arguments.words else of_embedder(load_embedder(settings.model, settings.engine, settings.model_cache))
    )
    matrices = {name: confusion(part, meaning) for name, part in parts.items() if part}
    whole = sum(matrices.values(), Matrix())
    stripped = confusion([row._replace(content=without_markdown(row.content)) for row in rows], meaning)
    print_figures(matrices | {"all": whole, "all, Markdown stripped": stripped})
    print_matrix(whole)
    times = [cpu_milliseconds(row.content, meaning) for row in rows]
    print(f"\nCPU time a text: median {statistics.median(times):.1f} ms, mean {statistics.fmean(times):.1f} ms")


if __name__ == "__main__":
    main()
