import json
import socket

import pytest

from tests.support.services import environment, run_cli

pytestmark = pytest.mark.slow


async def reply(cli, *arguments, **options):
    code, output, errors = await cli(*arguments, "--json", **options)
    assert code == 0, errors
    return json.loads(output)


async def test_a_session_at_the_terminal(cli):
    code, output, _ = await cli("capture", "We use advisory locks.", "--type", "decision", "-t", "db,ops")
    assert (code, "because thought type 'decision'" in output) == (0, True)
    prompt = (await reply(cli, "capture", "--source", "prompt", stdin="why advisory locks?".encode("utf-16")))["memory"]
    _, output, errors = await cli("search", "advisory", "locks")
    assert ("We use advisory locks." in output, "why advisory" in output) == (True, False)
    assert "--include-noise" in output + errors
    assert len((await reply(cli, "recent", "--include-noise"))["results"]) == 2
    assert await reply(cli, "show", prompt["id"]) == prompt
    assert (await reply(cli, "correct", prompt["id"], "--tier", "warm"))["noise"] is False
    assert (await cli("context", "advisory locks", "--max-items", 1))[1].startswith("<memory-context>\n")
    assert (await cli("forget", prompt["id"]))[0] == 0
    assert (await cli("show", prompt["id"]))[0] == 1


async def test_links_and_outcomes_at_the_terminal(api, cli):
    old, new = [(await api.note(text))["id"] for text in ("Pool size is 10", "Pool size is 20")]
    assert (await cli("link", new, "supersedes", old))[0] == 0
    assert "Pool size is 10" in (await cli("lineage", new))[1]
    assert "+ Pool size is 20" in (await cli("compare", old, new))[1]
    assert "it ran dry" in (await cli("outcome", new, "failure", "--note", "it ran dry"))[1]


async def test_facts_at_the_terminal(cli):
    assert [(await reply(cli, "fact", "set", "v", text))["value"] for text in ("-3", "3.10", '{"a": 1}')] == [
        -3,
        "3.10",
        {"a": 1},
    ]
    assert (await cli("fact", "get", "v", "--value"))[1] == '{"a":1}\n'
    assert "3.10" in (await cli("fact", "history", "v"))[1]
    assert "unverified" in (await cli("fact", "list"))[1]
    code, output, _ = await cli("fact", "get", "V", "--json")
    assert (code, json.loads(output)["error"]["suggestions"]) == (1, ["v"])


async def test_stored_text_cannot_drive_the_terminal(api, cli):
    memory = await api.note("billing \x1b]0;title\x07 [bold red]x[/] \x9b2J", tags=["\x1b[2Jtag"])
    for arguments in (["search", "billing"], ["recent"], ["show", memory["id"]], ["context"], ["recent", "--json"]):
        output = (await cli(*arguments))[1]
        assert "[bold red]x[/]" in output
        assert not set(output) & set("\x1b\x07\x9b")


async def test_wrong_usage_is_exit_2_and_names_the_cause(cli):
    for arguments, cause in (
        (["recent", "--since", "03/04/2026"], "ambiguous"),
        (["capture", "x", "-k", "memo"], "kind"),
    ):
        code, _, errors = await cli(*arguments)
        assert (code, cause in errors) == (2, True)


async def test_without_a_service_the_message_says_how_to_start_one(tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        code, _, errors = await run_cli(environment(tmp_path / "home", MEMORY_URL=url), "search", "x")
    assert (code, url in errors, "memory-service s" in errors, "Traceback" in errors) == (1, True, True, False)


async def test_the_demo_needs_no_service_and_keeps_nothing(tmp_path):
    code, output, errors = await run_cli(environment(tmp_path / "home"), "demo")
    assert code == 0, errors
    quiet, loud = output.split("A search is quiet")[1].split("with --include-noise")
    assert ("advisory locks" in quiet, "user_prompt, cold" in quiet.replace(" ·", ",")) == (True, False)
    assert "keeps timing out" in loud or "run the tests" in loud
    assert list(tmp_path.iterdir()) == []


async def test_the_list_of_commands_cuts_no_sentence_short(cli):
    code, output, _ = await cli("--help")
    assert (code, "..." in output.partition("Commands:")[2]) == (0, False)


@pytest.mark.slow
async def test_a_capture_says_who_can_see_it_and_an_empty_search_where_it_looked(cli):
    for option, readers in (("--principal", "shared"), ("--user", "private to ann")):
        _, output, errors = await cli("capture", "We ship on Mondays", "--type", "lesson", "-p", "shop", option, "ann")
        assert f" in shop, {readers}\n" in output, errors
    _, _, errors = await cli("search", "Mondays", "-p", "blog")
    assert "Nothing matches in blog. --all-projects" in errors
