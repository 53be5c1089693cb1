"""Recall as stored noise grows, and silence on other subjects: `python -m benchmarks.noise DATA [--plot FILE]`."""

import argparse
from dataclasses import replace
from itertools import islice
from pathlib import Path

from msgspec import structs

from benchmarks.measuring import Data, ours, print_table
from memory_service.evaluation.figures import figures
from memory_service.evaluation.running import Run
from memory_service.evaluation.sets import Question

SHARES = (0, 25, 50, 75, 90, 99)
ORDINARY, UNMARKED, INCLUDED = "Ordinary search", "Ordinary search, noise sent with no source", "Noise included"


def curves(data: Data, quiet: Run) -> dict[str, list[float]]:
    talk, loud = data.conversation, replace(quiet, include_noise=True)
    lines: dict[str, list[float]] = {ORDINARY: [], UNMARKED: [], INCLUDED: []}
    for project, runs in (("marked", {ORDINARY: quiet, INCLUDED: loud}), ("unmarked", {UNMARKED: quiet})):
        stored, noise, added = quiet.store(project, talk.records), data.noise(talk), 0
        for share in SHARES:
            more = list(islice(noise, len(talk.records) * share // (100 - share) - added))
            more = [structs.replace(one, source=None) for one in more] if project == "unmarked" else more
            quiet.store(project, {str(n): one for n, one in enumerate(more)})
            added += len(more)
            for name, run in runs.items():
                lines[name].append(figures(list(run.ask(project, stored, talk.questions)))["recall@10"].value or 0.0)
    return lines


def off_topic(data: Data, run: Run) -> list[object]:
    """The Python FAQ's questions, asked of each conversation."""
    questions = [Question(asked.query, frozenset()) for asked in data.collections("python-faq")[0].questions]
    answers = [
        answer
        for talk in data.collections("locomo-dev")
        for answer in run.ask(talk.name, run.store(talk.name, talk.records), questions)
    ]
    return [len(answers), figures(answers)["off_topic_silenced"].value]


def plot(lines: dict[str, list[float]], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), dpi=130, layout="constrained")
    axes = figure.subplots()
    for (name, values), colour in zip(lines.items(), ("#1f6feb", "#2da44e", "#cf222e"), strict=True):
        axes.plot(SHARES, values, "o-", color=colour, label=name)
        side = "bottom" if name == ORDINARY else "top"  # two lines end close together
        axes.annotate(f"{values[-1]:.0f}", (SHARES[-1] + 1.5, values[-1]), color=colour, va=side)
    axes.set(xlabel="Noise, % of the records sent", ylabel="Recall@10, %", xticks=SHARES, xlim=(-2, 105), ylim=(0, 100))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(file)


def main(data: Data, plot_file: Path | None = None) -> None:
    with ours() as service:
        client = service.client
        run = Run(client)
        print_table(["Off-topic queries", "With no result, %"], [off_topic(data, run)])
        lines = curves(data, run)
    assert not run.problems, run.problems
    print_table(["Recall@10, by noise", *(f"{n}%" for n in SHARES)], [[name, *line] for name, line in lines.items()])
    if plot_file:
        plot(lines, plot_file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    main(Data(arguments.data), arguments.plot)
