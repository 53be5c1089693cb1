"""A store that was filled under weaker rules."""

import json

import pytest

from memory_service.capture import redact
from tests.support.databases import everything_stored
from tests.support.hooks import REPORT, bash, event, everything, failed_bash, post, prompt, tool
from tests.support.services import until

VALUE = "kw7vq2" + "lx9zr4"
SAID = f"the password is `{VALUE}`"


@pytest.fixture
async def filled(api, settings, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(redact, "_FINDERS", ())
        patch.setattr(redact, "_harmless", set())
        note = await api.note(f"For staging {SAID}", metadata={"why": SAID}, tags=[f"db_pw={VALUE}"], source=SAID)
        await api.ok("POST", f"/v1/memories/{note['id']}/outcomes", {"result": "success", "note": SAID})
        await post(api, prompt(f"Move the export, {SAID}"))
        await post(api, event("Stop", last_assistant_message=REPORT))
        await api.set_fact("db.host", "db.test", note=SAID)
        await api.set_fact("db.login", "the password is `plum-Otter-42`")
        for thought_type, content in [
            ("event", f"PostToolUse: Bash printenv DB_PASSWORD\n{VALUE}"),
            ("event", f"PostToolUse: Bash ./show (exit 1)\n{VALUE}\nerror: no such table"),
            ("event", f"NewThing\noutput: {VALUE}"),
            ("result", f"Tests ran, outcome unknown: pytest; printenv X\n{VALUE}"),
        ]:
            await api.capture(content, thought_type=thought_type, source="hook:Any", metadata={"outcome": "unknown"})
        await api.search(f"is it so that {SAID}")

        async def logged():
            return "is it so that" in await everything_stored(settings.database_url)

        await until(logged)
    return note


async def test_a_rescan_shows_first_and_then_leaves_no_secret(api, settings, filled):
    before = await everything(api)
    preview = await api.ok("POST", "/v1/rescan", {})
    assert VALUE not in json.dumps(preview)
    assert await everything(api) == before
    assert (preview["notes"], preview["queries"]) == (3, 1)
    assert preview["facts"] == [{"project": "default", "key": "db.login"}]
    assert await api.ok("POST", "/v1/rescan", {"apply": True}) == preview | {"applied": True}
    assert VALUE not in await everything_stored(settings.database_url)
    assert "PostToolUse: Bash ./show (exit 1)\nerror: no such table" in [
        one["content"] for one in await everything(api)
    ]
    await api.embedded()
    assert (await api.found("staging"))[0] == "For staging the password is `[REDACTED:password]`"
    assert (await api.ok("POST", "/v1/rescan", {}))["records"] == 0


async def test_what_today_s_rules_stored_is_left_alone(api):
    refused = tool("Edit", {"file_path": "a.py"}, None, error="Read it first") | {
        "hook_event_name": "PostToolUseFailure"
    }
    others = event("Notification", message="Waiting", notification_type="idle"), refused
    for payload in (bash("make test", "All good"), failed_bash("psql", "psql: error: refused"), *others):
        await post(api, payload)
    report = await api.ok("POST", "/v1/rescan", {})
    assert (report["scanned"], report["records"]) == (4, 0)


@pytest.mark.slow
async def test_the_command_asks_before_it_rewrites(cli, settings, filled):
    code, output, errors = await cli("rescan")
    assert (code, "To rewrite" in output, "fact retract db.login --purge" in errors) == (1, True, True)
    assert VALUE in await everything_stored(settings.database_url)
    assert (await cli("rescan", stdin=b"y\n"))[0] == 0
    assert VALUE not in await everything_stored(settings.database_url)


async def test_a_merge_does_not_bring_the_secret_of_a_fact_back_into_recall(api, filled):
    await api.ok("POST", "/v1/rescan", {"apply": True})
    await api.note("Already here.", project="other")
    await api.ok("POST", "/v1/projects/merge", {"project": "default", "to": "other"})
    assert "db.login = the password is `[REDACTED:password]`" in await api.listed()
