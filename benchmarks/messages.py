"""LoCoMo, sent as an application sends its conversations: `python -m benchmarks.messages DATA`."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from uuid import UUID

from benchmarks.measuring import Data, Ours, ours, print_table
from memory_service.evaluation.figures import figures
from memory_service.evaluation.running import Answer, Run
from memory_service.evaluation.sets import Collection

Shape = Callable[[str, str], dict[str, str]]

# The questions name the speakers, so they are easier where the messages do too.
SHAPES: dict[str, Shape] = {
    "The speaker in `name`": lambda speaker, text: {"name": speaker, "content": text},
    "The speaker before the text": lambda speaker, text: {"content": f"{speaker}: {text}"},
    "Roles alone": lambda _, text: {"content": text},
}


def answers(service: Ours, talk: Collection, project: str, shape: Shape) -> list[Answer]:
    """Whoever speaks first is the user, and the other the assistant."""
    stored: defaultdict[UUID, set[str]] = defaultdict(set)
    user = next(iter(talk.records.values())).content.partition(": ")[0]
    for session, group in groupby(talk.records.items(), lambda item: item[1].session_id):
        turns, messages = dict(group), []
        for turn in turns.values():
            speaker, _, text = turn.content.partition(": ")
            role = "user" if speaker == user else "assistant"
            messages.append({"role": role, "occurred_at": str(turn.occurred_at)} | shape(speaker, text))
        reply = service.client.capture_messages(messages, session_id=session, project=project)
        for key, memory in zip(turns, reply.stored, strict=True):
            stored[memory.id].add(key)
    service.settle()
    return list(Run(service.client).ask(project, stored, talk.questions))


def main(data: Data) -> None:
    rows = []
    with ours() as service:
        for number, (title, shape) in enumerate(SHAPES.items()):
            talks = data.collections("locomo-dev")
            found = figures([one for talk in talks for one in answers(service, talk, f"{talk.name}-{number}", shape)])
            rows.append([title, *(found[f"recall@{k}"].value for k in (1, 5, 10))])
    print_table(["Messages", "Recall@1", "@5", "@10"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(Data(parser.parse_args().data))
