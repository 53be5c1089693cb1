"""Scores the content classifier: `python benchmarks/classifier.py PATH`.

PATH holds JSON Lines with `content`, `kind` and `origin` (`repository:file`).
"""

import argparse
import hashlib
import json
import re
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from memory_service.capture.content import classify_content
from memory_service.protocol.kinds import NOISE_KINDS, Kind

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


def kind_of(text: str) -> Kind:
    guess = classify_content(text)
    return guess.kind if guess else Kind.DURABLE_MEMORY


def confusion(rows: list[Row], *, stripped: bool) -> Matrix:
    return Counter((row.kind, kind_of(without_markdown(row.content) if stripped else row.content)) for row in rows)


def macro_f1(matrix: Matrix) -> float:
    appearances = Counter(kind for pair in matrix.elements() for kind in pair)
    return statistics.fmean(2 * matrix[kind, kind] / count for kind, count in appearances.items())


def hidden_share(matrix: Matrix, *, of_noise: bool) -> str:
    hidden = [guess in NOISE_KINDS for label, guess in matrix.elements() if (label in NOISE_KINDS) == of_noise]
    return f"{sum(hidden)}/{len(hidden)} ({statistics.fmean(hidden):.1%})" if hidden else "not measured"


def print_figures(parts: dict[str, list[Row]]) -> None:
    print("| Rows | Markdown | Macro-F1 | Non-noise hidden | Noise caught |\n|---|---|---|---|---|")
    for name, rows in parts.items():
        for stripped in (False, True):
            matrix = confusion(rows, stripped=stripped)
            print(
                f"| {name} ({len(rows)}) | {'stripped' if stripped else 'kept'} | {macro_f1(matrix):.3f} "
                f"| {hidden_share(matrix, of_noise=False)} | {hidden_share(matrix, of_noise=True)} |"
            )


def print_matrix(matrix: Matrix) -> None:
    print(f"\n| Label \\ guess | {' | '.join(Kind)} |\n|---|{'---|' * len(Kind)}")
    for label in Kind:
        print(f"| {label} | {' | '.join(str(matrix[label, guess]) for guess in Kind)} |")


def cpu_milliseconds(text: str) -> float:
    start = time.process_time()
    classify_content(text)
    return (time.process_time() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--development", action="store_true", help="score only the half meant for development")
    arguments = parser.parse_args()
    rows = load(arguments.path)
    development, held_out = halves(rows)
    parts = {"development": development, "held out": held_out, "all": rows}
    if arguments.development:
        rows, parts = development, {"development": development}
    if not rows:
        parser.error("there are no rows to score")
    print_figures({name: part for name, part in parts.items() if part})
    print_matrix(confusion(rows, stripped=False))
    times = [cpu_milliseconds(row.content) for row in rows]
    print(f"\nCPU time a text: median {statistics.median(times):.2f} ms, worst {max(times):.2f} ms")


if __name__ == "__main__":
    main()
