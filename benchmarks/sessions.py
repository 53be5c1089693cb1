"""Whether a later session is told what earlier ones learned, measured from outside on real transcripts.

    python -m benchmarks.sessions FOLDER

FOLDER has a folder for each project, with its transcripts and a `set.json`. docs/benchmarks.md describes both.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import httpx

from benchmarks.measuring import Ours, ours, print_table
from memory_service.protocol.rules import QUOTED

CONTEXT_CHARS, PROMPT_CHARS = 4_000, 2_000
ROUTINE = (
    "ok, continue",
    "try that again",
    "looks good, go ahead",
    "undo the last change",
    "what do you think?",
    "do the second one",
)
VERDICTS = {"success": "passed", "failure": "failed", "unknown": "unknown"}


class Trial(NamedTuple):
    figure: str
    held: bool
    about: str


def position(text: str, strings: Sequence[str]) -> int | None:
    """Where the first of the strings stands in the text, in any case and spacing."""

    def plain(text: str) -> str:
        return " ".join(text.split()).lower()

    return min((at for one in strings if (at := plain(text).find(plain(one))) >= 0), default=None)


def holds(text: str, strings: Sequence[str]) -> bool:
    return position(text, strings) is not None


def told(service: Ours, project: str, event: str, **fields: str) -> str:
    """What Claude Code's hook adds to the context of a new session."""
    payload = {"hook_event_name": event, "session_id": uuid4().hex, **fields}
    reply = service.call("POST", f"/v1/hooks/claude-code?project={project}", payload)
    return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))


def asked(service: Ours, project: str, questions: list[Any]) -> Iterator[Trial]:
    for question in questions:
        query, answers = question["query"], question["answers"]
        hits = service.search(query, project=project, limit=5)["results"]
        if not answers:
            yield Trial("absent: no result", not hits, query)
            continue
        text = service.call("POST", "/v1/context", {"query": query, "project": project, "max_chars": CONTEXT_CHARS})
        current = position(text["text"], answers)
        yield Trial("answer in 4,000 characters", current is not None, query)
        found = any(holds(f"{hit['content']} {hit['passage']}", answers) for hit in hits)
        yield Trial("answer in the first five", found, query)
        if question.get("stale"):
            stale = position(text["text"], question["stale"])
            first = current is not None and (stale is None or current <= stale)
            yield Trial("changed: current comes first", first, query)


def typed(service: Ours, project: str, questions: list[Any]) -> Iterator[Trial]:
    briefing = told(service, project, "SessionStart", source="startup")
    for question in questions:
        query, answers = question["query"], question["answers"]
        text = told(service, project, "UserPromptSubmit", prompt=query)
        if answers:
            yield Trial("prompt: answer in 2,000 characters", holds(text[:PROMPT_CHARS], answers), query)
        else:
            yield Trial("absent: prompt brings nothing", not text, query)
        if "leave off" in query:
            yield Trial("briefing says where work stopped", holds(briefing, answers), project)
    for prompt in ROUTINE:
        text = told(service, project, "UserPromptSubmit", prompt=prompt)
        yield Trial("routine: prompt brings nothing", not text, prompt)


def records_of(service: Ours, project: str) -> list[Any]:
    export = httpx.get(f"{service.url}/v1/export", params={"project": project}, timeout=600).raise_for_status()
    return [row for row in map(json.loads, export.content.splitlines()) if row["type"] == "memory"]


def kept(service: Ours, project: str, keeps: list[Any], records: list[Any]) -> Iterator[Trial]:
    """A rule has the session and the time of its prompt."""

    def moment(record: Any) -> tuple[str | None, datetime]:
        return record.get("session_id"), datetime.fromisoformat(record["occurred_at"])

    prompts = [record for record in records if record["kind"] == "user_prompt"]
    wanted = [(keep, {moment(one) for one in prompts if holds(one["content"], [keep["quote"]])}) for keep in keeps]
    worth_keeping = {one for _, moments in wanted for one in moments}
    rules = [record for record in records if record.get("source") == QUOTED]
    suspects = service.call("GET", f"/v1/audit/suspects?project={project}&limit=20")["results"]
    for rule in rules:
        yield Trial("rules taken: worth keeping", moment(rule) in worth_keeping, rule["content"])
    for suspect in suspects[:10]:
        yield Trial("first ten suspects: worth keeping", moment(suspect) in worth_keeping, suspect["content"][:200])
    offered = set(map(moment, [*rules, *suspects]))
    for keep, moments in wanted:
        if keep["standing"]:
            yield Trial("standing rules: taken or in twenty suspects", bool(moments & offered), keep["quote"])


def judged(runs: list[Any], records: list[Any]) -> Iterator[Trial]:
    results = [record for record in records if record["kind"] == "execution_fact"]
    described = [row.get("metadata", {}) for row in results]
    verdicts = {one.get("call_id"): VERDICTS[one["outcome"]] for one in described if one.get("outcome") in VERDICTS}
    for run in runs:
        got, wanted = verdicts.get(run["call_id"], "not_a_run"), run["outcome"]
        about = f"{run['file']} {run['call_id']}: {got}, wanted {wanted}"
        if wanted == "not_a_run":
            yield Trial("runs: look-alikes ignored", got == wanted, about)
        else:
            yield Trial("runs: right verdict", got == wanted, about)
            yield Trial("runs: not inverted", {got, wanted} != {"passed", "failed"}, about)


def ingest(service: Ours, folders: Sequence[Path]) -> None:
    """Each folder becomes a project. Ingesting it into a store that has it changes nothing."""
    for folder in folders:
        command = [sys.executable, "-m", "memory_service", "ingest", "--no-wait", *sorted(folder.glob("*.jsonl*"))]
        environment = os.environ | {"MEMORY_URL": service.url}
        subprocess.run([*command, "--project", folder.name], env=environment, check=True, stdout=subprocess.DEVNULL)


def measure(service: Ours, folders: Sequence[Path]) -> dict[str, list[Trial]]:
    ingest(service, folders)
    service.settle()
    trials = {}
    for folder in folders:
        labels, project = json.loads((folder / "set.json").read_bytes()), folder.name
        questions, records = labels["questions"], records_of(service, project)
        trials[project] = [
            *asked(service, project, questions),
            *kept(service, project, labels.get("keeps", []), records),
            *judged(labels["runs"], records),
            *typed(service, project, questions),  # last, as that stores the questions
        ]
    return trials


def report(trials: dict[str, list[Trial]], *, misses: bool) -> None:
    held: defaultdict[str, defaultdict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for project, its_trials in trials.items():
        for trial in its_trials:
            for column in (project, "All"):
                held[trial.figure][column].append(trial.held)
            if misses and not trial.held:
                print(f"{project}, {trial.figure}: {trial.about}")
    columns = [*trials, "All"]
    rows = [
        [figure, *(f"{sum(by[one])}/{len(by[one])}" for one in columns), f"{sum(by['All']) / len(by['All']):.0%}"]
        for figure, by in sorted(held.items())
    ]
    print_table(["Figure", *columns, ""], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--home", type=Path, help="keep the store here, so that the next run need not embed it again")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.folder.glob("*/set.json"))
    if not folders:
        parser.error(f"no folder in {options.folder} has a set.json")
    with ours(options.home) as service:
        report(measure(service, folders), misses=options.misses)


if __name__ == "__main__":
    main()
