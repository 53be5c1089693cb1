"""The measure of `benchmarks.sessions`, on the model-written sessions of coding_sessions.toml."""

import asyncio
import json
import os
import tomllib
from collections import Counter
from pathlib import Path

from benchmarks.measuring import Ours
from benchmarks.sessions import measure, report
from memory_service.cli.throwaway import Throwaway
from memory_service.client import Client
from tests.support.transcripts import lines, said, used

SOURCE = Path(__file__).with_name("coding_sessions.toml")
FOLDER = "/gone/ferry"
MINUTES_A_DAY = 24 * 60

# How many trials must hold. Those that depend on the model are a little under what it reaches.
FLOORS = {
    "answer in 4,000 characters": 18,
    "answer in the first five": 18,
    "prompt: answer in 2,000 characters": 9,
    "changed: current comes first": 2,
    "absent: no result": 1,
    "absent: prompt brings nothing": 4,
    "routine: prompt brings nothing": 6,
    "briefing says where work stopped": 1,
    "runs: right verdict": 7,
    "runs: not inverted": 7,
    "runs: look-alikes ignored": 1,
}


def shell(call_id, command, output):
    response = {"stdout": output, "stderr": "", "interrupted": False}
    return used(call_id, "Bash", {"command": command}, output, toolUseResult=response)


def rows_of(turn, name):
    yield said("user", turn["prompt"])
    if choice := turn.get("choice"):
        given = {"questions": [{"question": choice["question"], "options": [{"label": choice["answer"]}]}]}
        response = {"answers": {choice["question"]: choice["answer"]}}
        yield from used(f"{name}-choice", "AskUserQuestion", given, "Answered", toolUseResult=response)
    if plan := turn.get("plan"):
        yield from used(f"{name}-plan", "ExitPlanMode", {"plan": plan}, "Approved", toolUseResult={"plan": plan})
    if found := turn.get("report"):
        response = {"status": "completed", "content": [{"type": "text", "text": found}]}
        yield from used(f"{name}-report", "Agent", {"prompt": turn["prompt"]}, found, toolUseResult=response)
    for file in turn.get("edits", ()):
        yield from used(f"{name}-{file}", "Edit", {"file_path": f"{FOLDER}/{file}", "new_string": "x"}, "Updated")
    for run in turn.get("runs", ()):
        yield from shell(f"{name}-{run['command']}", run["command"], run["output"])
    if message := turn.get("commit"):
        output = f"[main c0ffe{name}] {message.splitlines()[0]}"
        yield from shell(f"{name}-commit", f'git commit -am "{message}"', output)
    yield said("assistant", [{"type": "text", "text": turn["answer"].strip()}], {"stop_reason": "end_turn"})


def write_set(folder):
    """A transcript for each session, a day apart, and their set.json."""
    source, runs = tomllib.loads(SOURCE.read_text(encoding="utf-8")), []
    folder.mkdir()
    for day, session in enumerate(source["session"]):
        file, rows = folder / f"{day}.jsonl", []
        for number, turn in enumerate(session["turn"]):
            name = f"{day}{number}"
            rows += rows_of(turn, name)
            runs += [run | {"file": file.name, "call_id": f"{name}-{run['command']}"} for run in turn.get("runs", ())]
        file.write_text(lines(rows, day * MINUTES_A_DAY, sessionId=f"s-{day}", cwd=FOLDER, gitBranch="main"))
    (folder / "set.json").write_text(json.dumps({"questions": source["question"], "runs": runs}))
    return folder


async def test_a_later_session_is_told_what_earlier_ones_learned(api, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORY_HOME", str(settings.home))  # for the `ingest` that the measure starts
    trials = await asyncio.to_thread(
        measure, Ours(Throwaway(Client(api.url), settings.home, os.getpid())), [write_set(tmp_path / "ferry")]
    )
    report(trials, misses=True)  # which pytest shows after a failure
    held = Counter(trial.figure for trial in trials["ferry"] if trial.held)
    assert {figure: held[figure] for figure, floor in FLOORS.items() if held[figure] < floor} == {}
