"""Time and memory at ten times the size, on ordinary and on awkward input: `python -m benchmarks.growth [NAME...]`.

Work that grows in step with its input takes about ten times as much; quadratic work takes a hundred times.
"""

import argparse
import gc
import json
import random
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from msgspec import structs

from benchmarks.measuring import print_table, scratch
from memory_service.agents.records import translate
from memory_service.agents.registry import AGENTS
from memory_service.capture.clean import Cleaner
from memory_service.capture.content.classify import classify_content
from memory_service.capture.pipeline import prepare
from memory_service.capture.suspicion import screen
from memory_service.ingest.job import Job, Report
from memory_service.ingest.run import ingest
from memory_service.protocol import archive
from memory_service.protocol.memories import Capture, Memory
from memory_service.recall import cues, words
from memory_service.recall.passages import passages_in
from memory_service.recall.periods import named_period
from memory_service.service.archive.reader import Reader

USUAL_CHARS = 6_400  # ten times this is the longest query, and the most that a hook keeps of a message
MOST_GROWTH = 25
_NOISE_MS, _NOISE_BYTES = 2.0, 50_000  # the smaller size is taken to need at least this, or a ratio means nothing
_NOW = datetime(2026, 1, 1, tzinfo=UTC)

Shape = Callable[[int], str]


def repeated(unit: str, opening: str = "", closing: str = "") -> Shape:
    """`@N` in the unit becomes a running number."""

    def text(chars: int) -> str:
        return (
            opening
            + "".join(unit.replace("@N", f"{n:05}") for n in range(chars // len(unit.replace("@N", "00000"))))
            + closing
        )

    return text


def prose(chars: int) -> str:
    chance = random.Random(chars)
    vocabulary = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(chars // 20)]
    sentences = (
        " ".join(chance.choices(vocabulary, k=12)).capitalize() + chance.choice([". ", ".\n\n"]) for _ in count()
    )
    return "".join(next(sentences) for _ in range(chars // 60))[:chars]


# Runs of what patterns look for, and openings that never close.
_UNITS = [
    *"a1 \n\t-=.*_#>[(<`\"'\\/:$支é",
    *("aB", "a.", "a-", "a/", "a_", "a ", "a@", "1.", "a: ", "a\n", " \n", "a\u0301", "1 passed ", "May 1 "),
    *("password=", "token: ", "://a:", "Bearer ", "sk-", "eyJa.", "-----BEGIN PRIVATE KEY-----", "<memory-context>"),
    *("<a ", "<!--", "[a](", "[[a", "*a ", "```\n", "# h@N\n", "- a\n", "echo ", "$(", "<<A\n", "\x1b[", "a | "),
    *("<task-notification>", "<private>", "</private>", "the password is ", "key a1b2c3d4e@N ", "redis-cli ", "curl "),
    *("name: a\n", "cookie: a=", "kind: Secret\ndata:\n", "| password ", "vault write ", "echo a | ", "a <<< ", "set "),
]
TEXTS: dict[str, Shape] = {"prose": prose} | {repr(unit): repeated(unit, "x ", " x") for unit in _UNITS}
MARKDOWN = TEXTS | {
    "sections": repeated("## Part @N\n\nSee [the next](#part-@N) and [[other]].\n\n"),
    "YAML fields": repeated("key@N: value\n", "---\n", "\n---\nText"),
    "TOML fields": repeated("key@N = 1\n", "+++\n", "\n+++\nText"),
    "a blank field": repeated(" ", "---\na", "b\n---\nText"),
    "rules": repeated("---\n", "---\na: b\n"),
}


def json_lines(row: Callable[[int], object]) -> Shape:
    return lambda chars: "".join(f"{json.dumps(row(n))}\n" for n in range(chars // len(json.dumps(row(0)))))


def _turn(number: int) -> object:
    said = {"message": {"content": f"Please rename thing {number}"}, "timestamp": _NOW.isoformat()}
    return {"type": "user", "sessionId": "s", "uuid": str(number), **said}


def _exported(number: int) -> object:
    content = f"Note {number}"
    placed = {"kind": "durable_memory", "tier": "durable", "tier_chosen": False, "basis": "default", "reason": "none"}
    by = {"project": "p", "tags": ["project:p"], "agent_id": "a", "principal": "local", "metadata": {}}
    times = dict.fromkeys(("occurred_at", "created_at"), _NOW.isoformat())
    what = {"id": str(UUID(int=number + 1)), "content": content, "checksum": sha256(content.encode()).hexdigest()}
    return {"type": "memory", **what, **placed, **by, **times}


JSON = {
    "captures": json_lines(lambda number: {"content": f"We chose option {number}."}),
    "equal captures": json_lines(lambda _: {"content": "We chose this option."}),
    "a transcript": json_lines(_turn),
    "one long capture": lambda chars: json.dumps({"content": prose(chars)}),
} | {repr(unit): repeated(unit, "{}\n") for unit in ("[", "{", '"', " ", "1", '{"a\n', "{}", '{"a":')}
EXPORTS = {"records": json_lines(_exported), "blank lines": repeated("\n"), "no line end": repeated("a")}


@cache
def _prompt() -> Memory:
    return prepare(Capture("x", source="prompt"), memory_id=UUID(int=0), now=_NOW, principal="local").memory


def _classify(text: str) -> object:
    return classify_content(text), screen(structs.replace(_prompt(), content=text))


def _tokenise(text: str) -> object:
    return words.word_list(text), words.query_words(text), cues.of(text), named_period(text, _NOW)


def _translate(text: str) -> object:
    shell = {"hook_event_name": "PostToolUse", "tool_name": "Bash"}
    payloads = (
        {"hook_event_name": "UserPromptSubmit", "prompt": text},
        {"hook_event_name": "SubagentStop", "last_assistant_message": text},
        shell | {"tool_input": {"command": f"pytest {text} > out"}, "tool_response": {"stdout": "1 passed"}},
        shell | {"tool_input": {"command": "pytest"}, "tool_response": {"stdout": text}},
        shell | {"hook_event_name": "PostToolUseFailure", "tool_input": {"command": f"x {text}"}, "error": text},
    )
    return [translate(AGENTS["claude-code"], payload) for payload in payloads]


def _ingest(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8")
    ingest(Job(None, "p", report=Report(dry_run=True)), [file])


def _import(text: str) -> None:
    header = {"type": "header", "format": archive.FORMAT, "version": archive.VERSION}
    reader, data = Reader(), f"{json.dumps(header)}\n{text}".encode()
    for start in range(0, len(data), 1024):
        list(reader.entries(data[start : start + 1024]))


def subjects(folder: Path) -> dict[str, tuple[Callable[[str], object], dict[str, Shape]]]:
    """The first shape of each is its ordinary input."""
    return {
        "redaction": (lambda text: Cleaner().text("content", text), TEXTS),
        "classifier": (_classify, TEXTS),
        "tokeniser": (_tokenise, TEXTS),
        "passages": (passages_in, TEXTS),
        "hooks": (_translate, TEXTS),
        "markdown": (partial(_ingest, folder / "adr" / "0001-choice.md"), MARKDOWN),  # a decision record is read most
        "json": (partial(_ingest, folder / "rows.jsonl"), JSON),
        "import": (_import, EXPORTS),
    }


class Growth(NamedTuple):
    ratio: float
    large: float
    shape: str


def _milliseconds(work: Callable[[str], object], text: str) -> float:
    """Of the CPU, which other programs disturb less than the clock."""
    began = time.process_time()
    work(text)
    return (time.process_time() - began) * 1000


def _peak_bytes(work: Callable[[str], object], text: str) -> float:
    """Of Python's heap."""
    tracemalloc.start()
    work(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth_of(measure: Callable[[str], float], floor: float, name: str, shape: Shape, chars: int) -> Growth:
    """A ratio that looks bad is measured once more."""
    small, large = shape(chars), shape(10 * chars)
    of_small, of_large = max(measure(small), floor), measure(large)
    if of_large > 15 * of_small:
        of_large = min(of_large, measure(large))
    return Growth(of_large / of_small, of_large, name)


def row(name: str, work: Callable[[str], object], shapes: dict[str, Shape], chars: int) -> list[Any]:
    work(next(iter(shapes.values()))(500))  # loads what it needs
    gc.collect()
    gc.freeze()
    times = [growth_of(partial(_milliseconds, work), _NOISE_MS, *shape, chars) for shape in shapes.items()]
    peaks = [growth_of(partial(_peak_bytes, work), _NOISE_BYTES, *shape, chars) for shape in shapes.items()]
    for unit, scale, found in (("ms", 1, times), ("MB", 1e-6, peaks)):
        for bad in (one for one in found if one.ratio > MOST_GROWTH):
            print(f"{name} on {bad.shape}: {bad.ratio:.0f} times, to {bad.large * scale:.1f} {unit}", file=sys.stderr)
    return [
        name, len(shapes), times[0].large, times[0].ratio, max(one.large for one in times), max(times).ratio,
        max(one.large for one in peaks) / 1e6, max(peaks).ratio,
    ]  # fmt: skip


def main(names: Sequence[str] = (), chars: int = USUAL_CHARS) -> None:
    with scratch() as folder:
        table = [row(name, *subject, chars) for name, subject in subjects(folder).items() if name in names or not names]
    print_table(
        ["", "Inputs", "Ordinary, ms", "Growth", "Slowest, ms", "Worst growth", "Most MB", "Worst growth"], table
    )
    if any(max(one[5], one[7]) > MOST_GROWTH for one in table):
        raise SystemExit(f"Something grew over {MOST_GROWTH} times.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these rows of the table")
    parser.add_argument("--chars", type=int, default=USUAL_CHARS, help="the smaller size")
    main(**vars(parser.parse_args()))
