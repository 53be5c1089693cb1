"""The plugin that `connect` writes is run by Node, with the real hook command."""

import asyncio
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from memory_service.agents.opencode.settings import SETUP
from memory_service.agents.records import translate
from memory_service.connect.connection import Connection
from memory_service.connect.files import carry_out
from memory_service.protocol.errors import SetupError
from tests.support.files import counts
from tests.support.hooks import REPORT, everything, repository

ANSWER = "The cart keeps its totals in whole cents, because floats lost a cent on each refund. One test fails."
QUESTION = {"question": "Round up?", "options": [{"label": "Yes", "description": "to the next cent"}]}
OF_NO_TRANSCRIPT = (None, "hook:session.start")  # the sources of a decision and of the session's start
# It tells the plugin of an exported session as OpenCode would have, and prints what was added to each prompt.
DRIVER = """
import { readFileSync } from "node:fs"
import { MemoryService } from "./plugin.mjs"
const session = JSON.parse(readFileSync("export.json", "utf8"))
const hooks = await MemoryService({ directory: session.info.directory })
const tell = (type, properties) => hooks.event({ event: { type, properties } })
await tell("session.created", { info: session.info })
for (const { info, parts } of session.messages) {
  if (info.role === "user") await hooks["chat.message"]({ sessionID: info.sessionID }, { message: info, parts })
  if (info.role === "user") console.log(JSON.stringify(parts.at(-1)))
  await tell("message.updated", { info: { ...info, time: { created: info.time.created } } })
  for (const part of [...parts, ...parts]) await tell("message.part.updated", { part })
  for (const again of [1, 2]) await tell("message.updated", { info })
}
"""


def text(said, **fields):
    return {"type": "text", "text": said} | fields


def tool(name, given, output="", **metadata):
    state = {"status": "completed", "input": given, "output": output, "metadata": metadata}
    return {"type": "tool", "tool": name, "callID": f"call-{name}-{len(output)}", "state": state}


def export(folder):
    steps = [
        ({"role": "user"}, [text("Add a cart"), text("PRIVATE", synthetic=True)]),
        ({}, [text(f"First this. {ANSWER}"), tool("write", {"filePath": "src/cart.py", "content": "PRIVATE"})]),
        ({}, [tool("read", {"filePath": "src/cart.py"}, "PRIVATE")]),
        ({}, [tool("bash", {"command": "npm test", "workdir": "apps/api"}, "1 failed", exit=1)]),
        ({}, [tool("bash", {"command": "git commit -m Cart"}, "[main 1a2b3c4] Cart", exit=0)]),
        ({}, [tool("question", {"questions": [QUESTION]}, answers=[["Yes"]])]),
        ({}, [tool("task", {}, f"<task_result>\n{REPORT}\n</task_result>")]),
        ({"error": {"name": "MessageAbortedError"}}, [text(f"Cut short. {ANSWER}")]),
        ({"summary": True}, [text("The cart is half done.")]),
        ({}, [text(ANSWER)]),
    ]
    messages = []
    for number, (fields, parts) in enumerate(steps):
        time, own = 1_772_445_600_000 + number * 1_000, {"sessionID": "ses_1", "messageID": f"msg_{number}"}
        info = {"id": f"msg_{number}", "sessionID": "ses_1", "role": "assistant"} | fields
        parts = [part | own | {"id": f"prt_{number}_{at}"} for at, part in enumerate(parts)]
        messages.append({"info": info | {"time": {"created": time, "completed": time + 500}}, "parts": parts})
    return {"info": {"id": "ses_1", "directory": folder}, "messages": messages}


def fill(database, session):
    database.executescript("""
        PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, time_created);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, data);
    """)
    database.execute("INSERT INTO session VALUES ('ses_1', NULL, ?, 0)", [session["info"]["directory"]])
    for message in session["messages"]:
        info = message["info"]
        database.execute("INSERT INTO message VALUES (?, 'ses_1', 0, ?)", [info["id"], json.dumps(info)])
        parts = [(part["id"], info["id"], json.dumps(part)) for part in message["parts"]]
        database.executemany("INSERT INTO part VALUES (?, ?, ?)", parts)
    database.commit()


async def records(api, project):
    found = [one for one in reversed(await everything(api, project=project)) if one["source"] not in OF_NO_TRANSCRIPT]
    about = ("outcome", "folder", "files", "call_id")
    return [(one["thought_type"], one["content"], one["session_id"], *map(one["metadata"].get, about)) for one in found]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.slow
async def test_the_plugin_the_database_and_an_export_give_the_same_records(api, ingest, tmp_path, monkeypatch):
    folder = repository(tmp_path / "shop", "git@example.org:north/shop.git")
    session = export(str(folder))
    (tmp_path / "export.json").write_text(json.dumps(session, indent=2))
    (tmp_path / "driver.mjs").write_text(DRIVER)
    for name, value in {"URL": api.url, "HOME": str(tmp_path / "home"), "HOOK_SECONDS": "9"}.items():
        monkeypatch.setenv(f"MEMORY_{name}", value)
    carry_out(Connection(SETUP, folder).making())
    shutil.copy(SETUP.paths(folder)[0], tmp_path / "plugin.mjs")
    decision = {"content": "We decided on cents.", "thought_type": "decision", "project": "north/shop"}
    await api.ok("POST", "/v1/capture", decision)

    node = await asyncio.create_subprocess_exec("node", "driver.mjs", cwd=tmp_path, stdout=-1)
    added = json.loads((await node.communicate())[0])
    assert added["synthetic"]
    assert "We decided on cents." in added["text"]
    stored = await records(api, "north/shop")
    sorts = ["prompt", "result", "commit", "choice", "dispatch", "compaction", "handoff"]
    assert [one[0] for one in stored if one[0] != "event"] == sorts
    assert ("failure", "apps/api") in [one[3:5] for one in stored]
    assert "PRIVATE" not in str(stored)

    with closing(sqlite3.connect(tmp_path / "opencode.db")) as database:  # still open, so its rows are in the WAL
        fill(database, session)
        for name in ("opencode.db", "export.json"):
            assert (await ingest(tmp_path / name, project=name, project_chosen=True)).errors == []
            assert await records(api, name) == stored
            assert set(counts(await ingest(tmp_path / name))) == {"unchanged"}


@pytest.mark.parametrize(("status", "outcome"), [("completed", "unknown"), ("error", None)])
def test_a_run_that_timed_out_is_unknown_and_one_that_was_refused_is_none(status, outcome):
    part = tool("bash", {"command": "pytest"}, "collected 3 items", exit=None)
    part["state"]["status"] = status
    (record,) = translate(SETUP.agent, {"hook_event_name": "tool.completed", "part": part})
    assert record["metadata"].get("outcome") == outcome


async def test_a_database_of_another_shape_is_refused_with_the_reason(ingest, tmp_path):
    (tmp_path / "opencode.db").touch()
    (error,) = (await ingest(tmp_path / "opencode.db")).errors
    assert "no such table: session" in error.message


def test_disconnecting_leaves_the_users_settings_as_they_were(tmp_path):
    theirs = '{\n  // by hand\n  "mcp": {\n    "docs": {"type": "local", "command": ["docs"]}\n  }\n}\n'
    (tmp_path / ".opencode").mkdir()
    (tmp_path / ".opencode/opencode.jsonc").write_text(theirs)
    connection = Connection(SETUP, tmp_path)
    carry_out([change for change in connection.making() if not change.private])
    installed = connection.installed()
    assert (list(installed.hooks), installed.server["command"][1]) == (SETUP.events.split(), "mcp")
    carry_out(connection.undoing())
    assert {path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == {"opencode.jsonc": theirs}


def test_someone_elses_plugin_of_our_name_is_not_overwritten(tmp_path):
    plugin = SETUP.paths(tmp_path)[0]
    plugin.parent.mkdir(parents=True)
    plugin.write_text("export const Mine = async () => ({})")
    with pytest.raises(SetupError, match="not the plugin"):
        Connection(SETUP, tmp_path).making()
