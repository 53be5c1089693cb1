"""Measuring recall on a set of questions."""

import sys
from functools import partial
from pathlib import Path

import click
import msgspec
from rich.progress import Progress

from memory_service.cli.calling import json_option
from memory_service.cli.output import console, fail, note, print_json, wants_json, warn
from memory_service.cli.throwaway import throwaway_service
from memory_service.cli.views import show_table
from memory_service.evaluation.figures import NAMES, Figure, Gate, Result
from memory_service.evaluation.running import Run, steps
from memory_service.evaluation.sets import read_set
from memory_service.settings import Settings


@click.command("eval")
@click.argument("files", metavar="SET...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--rerank", is_flag=True, help="Search with the reranker.")
@click.option("--include-noise", "--noise", is_flag=True, help="Search prompts and hook events too.")
@click.option(
    "--min",
    "minimums",
    multiple=True,
    metavar="[SET:]NAME=VALUE",
    help="Exit 1 unless the figure reaches the value in every set, or in the one named.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the JSON result here too.")
@json_option
def eval_(
    files: tuple[Path, ...], rerank: bool, include_noise: bool, minimums: tuple[str, ...], output: Path | None
) -> None:
    """Score retrieval sets in a throw-away store.

    A set is LoCoMo's own file, or JSON like this, where a question without evidence should find nothing:

    \b
    {"name": "notes",
     "records": [{"id": "a", "content": "Deploys go out on Tuesdays."}],
     "questions": [{"query": "when do we ship?", "evidence": ["a"]}]}
    """
    sets = [read_set(path) for path in files]
    try:
        gates = [Gate.parse(text, [one.name for one in sets]) for text in minimums]
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--min") from None
    if output and not output.parent.is_dir():
        raise click.BadParameter(f"There is no folder {output.parent}.", param_hint="--output")
    reranker = Settings.from_environment().reranker if rerank else None
    with throwaway_service() as service, Progress(console=console(stderr=True), transient=True) as progress:
        advance = partial(progress.advance, progress.add_task("Storing and asking", total=steps(sets)))
        result = Run(service.client, reranker, include_noise, advance).evaluate(sets)
    print_json(result) if wants_json() else _report(result)
    if output:
        try:
            output.write_bytes(msgspec.json.format(msgspec.json.encode(result)) + b"\n")
        except OSError as error:
            fail(f"{output}: {error.strerror}.")
    if failures := [failure for gate in gates for failure in gate.failures(result)]:
        fail(" ".join(failures))
    sys.exit(0 if result.status == "completed" else 1)


def _report(result: Result) -> None:
    rows: list[list[str]] = [
        ["status", *(one.status for one in result.sets)],
        ["records", *(str(one.records) for one in result.sets)],
        *([name, *(_shown(one.figures[name]) for one in result.sets)] for name in NAMES),
    ]
    show_table(["", *(one.name for one in result.sets)], rows)
    reranked = f", reranked by {result.settings.reranker}" if result.settings.reranker else ""
    note(f"Percent unless in ms, with the number of questions. {result.settings.model}{reranked}.")
    for one in result.sets:
        for remark in [*one.problems, *one.notes]:
            warn(f"{one.name}: {remark}")


def _shown(figure: Figure) -> str:
    return "not measured" if figure.value is None else f"{figure.value:.1f} ({figure.samples})"
