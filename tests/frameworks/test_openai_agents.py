import asyncio
import base64
import random

import pytest
from agents import Agent, Runner, Session, SessionSettings, SQLiteSession, UserError
from agents.testing import ScriptedModel, assistant_message, function_call

from memory_service.client import Client, ServiceError
from memory_service.frameworks.openai_agents import MemorySession, memory_tools
from memory_service.protocol.context import OPENING_LINE
from tests.support.keys import grant, holders
from tests.support.stores import forget

pytestmark = pytest.mark.slow

RECALLED = f"<memory-context>\n{OPENING_LINE}\nSomething.\n</memory-context>"
ITEMS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "yes"},
    {"role": "user", "content": "yes"},
    {"role": "user", "content": " "},
    {"role": "user", "content": RECALLED},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAAAB-hf_" + "aB3d" * 9},
    {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"a": 1.10}'},
    {"type": "function_call", "call_id": "d", "provider_data": {"thought_signature": "Cq4BAdHtim9xZ2kQ7pLw3sVb8A=="}},
    {"type": "function_call_output", "call_id": "c", "output": RECALLED},
    {"role": "assistant", "content": [{"type": "output_text", "text": " Héllo 🙂\r\n", "annotations": []}]},
]


@pytest.fixture
def session(client):
    return MemorySession(client, "chat", user_id="ana")


async def test_it_answers_as_the_sdks_own_session_does(session):
    assert isinstance(session, Session)
    theirs = SQLiteSession("chat")
    steps = [
        ("pop_item",), ("clear_session",), ("add_items", []), ("add_items", ITEMS), ("get_items", 3), ("get_items", 0),
        ("get_items", 999), ("pop_item",), ("pop_item",), ("add_items", ITEMS[-2:]), ("clear_session",),
        ("add_items", ITEMS[:3]),
    ]  # fmt: skip
    for name, *arguments in steps:
        assert await getattr(session, name)(*arguments) == await getattr(theirs, name)(*arguments), name
        assert await session.get_items() == await theirs.get_items(), name
    theirs.close()


async def test_pruning_leaves_a_conversation_whole(session, application, api):
    await session.add_items(ITEMS)
    await application.capture("A tool ran.", kind="hook_event", user_id="ana")
    async with holders(api, grant(principal="boss")) as [admin]:
        assert (await forget(admin, tiers=["cold"], until="2999-01-01"))["records"] == 1
    assert await session.get_items() == ITEMS


async def test_large_items_come_back_whole_and_go_whole(session, application):
    image = "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(300_000)).decode()
    items = [
        {
            "role": "user",
            "content": [{"type": "input_text", "text": "Look."}, {"type": "input_image", "image_url": image}],
        },
        {"type": "function_call_output", "call_id": "c", "output": f"{RECALLED}\n" + "a line of a log\n" * 70_000},
    ]
    await session.add_items(items)
    assert await session.get_items() == items
    assert await application.listed(user_id="ana") == ["Look."]
    assert await session.pop_item() == items[1]
    assert await session.get_items() == items[:1]
    await session.clear_session()
    assert await application.listed(user_id="ana", include_superseded=True, include_noise=True) == []


async def test_a_long_conversation_keeps_its_order_and_its_limit(client, session):
    items = [{"type": "function_call_output", "call_id": str(n), "output": "ok"} for n in range(210)]
    await session.add_items(items)
    assert await session.get_items() == items
    limited = MemorySession(client, "chat", user_id="ana", session_settings=SessionSettings(limit=2))
    assert (await limited.get_items(), await limited.get_items(205)) == (items[-2:], items[-205:])


async def test_a_refused_item_leaves_none_of_its_turn(session):
    too_deep = {}
    for _ in range(40):
        too_deep = {"inner": too_deep}
    with pytest.raises(ServiceError, match="nested"):
        await session.add_items([ITEMS[1], too_deep])
    assert await session.get_items() == []


async def test_a_message_stays_once_when_its_record_is_corrected_or_replaced(session, application):
    await session.add_items(ITEMS[1:3])
    second, first = (await application.ok("GET", "/v1/recent", user_id="ana"))["results"]
    await application.ok("PATCH", f"/v1/memories/{first['id']}", {"content": "Yes, to the offer.", "user_id": "ana"})
    await application.note("Ana agreed.", supersedes=second["id"], user_id="ana")
    assert await session.get_items() == ITEMS[1:3]


async def test_two_who_pop_get_an_item_each(session):
    await session.add_items(ITEMS[:2])
    popped = await asyncio.gather(session.pop_item(), session.pop_item())
    assert sorted(popped, key=lambda item: item["role"]) == ITEMS[:2]


async def test_users_with_the_same_session_id_stay_apart(client, session):
    bens = MemorySession(client, "chat", user_id="ben")
    await session.add_items(ITEMS[:2])
    assert (await bens.get_items(), await bens.pop_item()) == ([], None)
    await bens.clear_session()
    assert await session.get_items() == ITEMS[:2]
    with pytest.raises(ValueError, match="user_id"):
        MemorySession(client, "chat", user_id=None)


async def test_the_model_is_given_the_earlier_turns_with_their_tool_calls(client, session):
    call = function_call("remember", {"text": "Ana lives in Porto."}, call_id="call_1")
    model = ScriptedModel([[call], [assistant_message("Noted.")], [assistant_message("In Porto.")]])
    agent = Agent("Helper", model=model, tools=memory_tools(client, user_id="ana"))
    first = await Runner.run(agent, "I live in Porto.", session=session)
    await Runner.run(agent, "Where do I live?", session=MemorySession(client, "chat", user_id="ana"))
    assert model.calls[-1].input == [*first.to_input_list(), {"role": "user", "content": "Where do I live?"}]


async def used(client, user, name, **arguments):
    model = ScriptedModel([[function_call(name, arguments, call_id="call_1")], [assistant_message("Done.")]])
    agent = Agent("Helper", model=model, tools=memory_tools(client, user_id=lambda run: run.context))
    return (await Runner.run(agent, "Go.", context=user)).new_items[1].output


async def test_the_model_cannot_reach_another_users_memory(client, application):
    anas = await application.note("Ana is allergic to peanuts.", user_id="ana")
    assert "peanuts" in await used(client, "ana", "search_memory", query="allergies")
    assert "peanuts" not in await used(client, "ben", "search_memory", query="allergies", user_id="ana")
    assert "there is no memory" in await used(client, "ben", "forget", memory_id=anas["id"])
    assert await used(client, "ana", "forget", memory_id=anas["id"]) == "Forgotten."
    assert await application.listed(user_id="ana") == []


async def test_a_wrong_key_stops_the_run(application):
    with Client(application.url, "wrong") as client, pytest.raises(UserError, match="key"):
        await used(client, "ana", "search_memory", query="allergies")
