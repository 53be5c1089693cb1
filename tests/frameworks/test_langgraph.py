import asyncio
import random
from datetime import UTC, datetime

import pytest
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import BaseStore, GetOp, Item, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from memory_service.frameworks.langgraph import MemoryStore

pytestmark = pytest.mark.slow

NAMESPACES = [("a",), ("a", "b"), ("a", "B"), ("a", "b", "c"), ("ab",), ("x y", "b"), ("a/b",), ("日本", "c")]
KEYS = ["k", "K", " k", "", "b/k", "1"]
FILTERS = [
    None,
    {"n": 2},
    {"n": {"$gt": 1}},
    {"n": {"$gte": 1, "$lt": "3"}},
    {"n": {"$lte": 1.5}, "colour": {"$ne": "red"}},
    {"colour": {"$eq": "red"}},
    {"colour": None},
    {"list": [1, {"deep": True}]},
    {"inner": {"size": {"$eq": 1}}},
    {"inner.size": 1},
]
LARGE = {"text": "Ünïcode and words. " * 3_000, "rows": [{"n": n, "half": n / 2} for n in range(2_000)], "end": None}


@pytest.fixture
def store(client):
    return MemoryStore(client, user_id="ana")


def any_op(pick):
    namespace, key = pick(NAMESPACES), pick(KEYS)
    extra = pick([{}, {"colour": "red"}, {"colour": " "}, {"list": [1, {"deep": True}]}, {"inner": {"size": 1}}])
    rules = pick([(), (("prefix", ("a",)),), (("suffix", ("b",)),), (("prefix", ("*", "b")), ("suffix", ("c",)))])
    return pick(
        [
            *[PutOp(namespace, key, {"n": pick(range(4))} | extra, index=pick([None, False, ["colour"]]))] * 3,
            PutOp(namespace, key, None),
            GetOp(namespace, key),
            SearchOp(namespace[: pick(range(3))], pick(FILTERS), limit=100, query=pick([None, "red"])),
            ListNamespacesOp(
                tuple(MatchCondition(*one) for one in rules), pick([None, 1, 2]), pick([2, 9]), pick([0, 1])
            ),
        ]
    )


def plain(result):
    """Without times, scores and the order of a search, which the contract leaves to each store."""
    if isinstance(result, Item):
        return result.namespace, result.key, result.value
    if result and isinstance(result[0], Item):
        return sorted(map(plain, result), key=lambda one: one[:2])
    return result


@pytest.mark.parametrize("seed", range(2))
async def test_it_answers_as_langgraphs_own_store_does(store, seed):
    pick, theirs = random.Random(seed).choice, InMemoryStore()
    for _ in range(80):
        ops = [any_op(pick) for _ in range(pick([1, 1, 5]))]
        expected = []
        for op in ops:
            # That store goes on listing a namespace that was emptied or merely read; the one on PostgreSQL does not.
            for namespace in [name for name, items in theirs._data.items() if not items]:
                del theirs._data[namespace]
            expected += [None] if isinstance(op, PutOp) else theirs.batch([op])
        theirs.batch(ops)
        assert list(map(plain, await store.abatch(iter(ops)))) == list(map(plain, expected)), ops


async def test_a_query_ranks_by_meaning_within_the_namespace_and_the_filter(store):
    await store.aput(("notes",), "food", {"text": "I am allergic to peanuts.", "kind": "health"})
    await store.aput(("notes",), "knee", {"text": "My left knee was operated on.", "kind": "health"})
    await store.aput(("notes",), "car", {"text": "The car is parked behind the station.", "kind": "other"})
    await store.aput(("other",), "nuts", {"text": "Food allergies run in the family."})

    async def keys(query, **options):
        return [item.key for item in await store.asearch(("notes",), query=query, **options)]

    assert await keys("food allergies", limit=1) == ["food"]
    assert await keys("where is my vehicle parked?", limit=1) == ["car"]
    assert await keys("knee surgery", filter={"kind": "health"}) == ["knee", "food"]
    assert await keys("knee surgery", filter={"kind": "health"}, offset=1) == ["food"]
    assert await keys("knee surgery", limit=0) == []


async def test_only_the_indexed_fields_are_searched(client):
    store = MemoryStore(client, user_id="ana", fields=["title"])
    await store.aput(("a",), "title", {"title": "Peanut allergy", "body": "Trains"})
    await store.aput(("a",), "body", {"title": "Trains", "body": "Peanut allergy"})
    await store.aput(("a",), "named", {"title": "Trains", "body": ["Peanut allergy"]}, index=["body[*]"])
    await store.aput(("a",), "peanut allergy", {"title": "Peanut allergy"}, index=False)
    found = await store.asearch(("a",), query="peanut allergy")
    assert {item.key for item in found[:2]} == {"title", "named"}
    assert found[0].score == found[1].score > (found[2].score or 0)
    assert {item.key: item.score for item in found}["peanut allergy"] is None


async def test_a_put_replaces_and_a_delete_leaves_nothing(store, application):
    await store.aput(("a",), "k", LARGE)
    first = await store.aget(("a",), "k")
    assert list(first.value.items()) == list(LARGE.items())
    assert len(await application.listed(user_id="ana")) == 1
    await store.aput(("a",), "k", {"text": "Small"})
    second = await store.aget(("a",), "k")
    assert (second.value, second.created_at) == ({"text": "Small"}, first.created_at)
    assert second.updated_at > first.updated_at
    assert await application.listed(user_id="ana", include_superseded=True) == ["text: Small"]
    await store.adelete(("a",), "k")
    assert await application.listed(user_id="ana", include_superseded=True, include_noise=True) == []


async def test_writers_of_one_key_leave_one_item(store, application):
    await asyncio.gather(*(store.aput(("a",), "k", {"n": n}) for n in range(8)))
    [item] = await store.asearch(())
    assert item.value["n"] in range(8)
    await store.adelete(("a",), "k")
    assert await application.listed(user_id="ana", include_superseded=True) == []


async def test_items_past_the_services_first_page_are_listed_and_ranked(store):
    await store.aput(("a",), "old", {"text": "I am allergic to peanuts.", "n": -1})
    await store.abatch(PutOp(("a",), str(n), {"text": f"Train {n} is late.", "n": n}) for n in range(210))
    pages = [await store.asearch(("a",), limit=100, offset=offset) for offset in (0, 100, 200)]
    assert [item.value["n"] for page in pages for item in page] == list(range(209, -2, -1))
    [best] = await store.asearch(("a",), query="peanut allergy", filter={"n": {"$ne": 5}}, limit=1)
    assert best.key == "old"


async def test_a_secret_is_redacted_with_a_warning_and_the_rest_stays(store, caplog):
    token = "ghp_" + "a1B2" * 9
    await store.aput(("a",), "k", {"password": "hunter2!x", "long": f"{'word ' * 4_000}{token} end", "n": 1})
    value = (await store.aget(("a",), "k")).value
    assert value["password"].startswith("[REDACTED:")
    assert (value["long"][-28:], value["n"]) == (" [REDACTED:github-token] end", 1)
    assert "was redacted" in caplog.text


async def test_times_are_kept_as_text_and_compare_in_order(store):
    await store.aput(("a",), "dated", {"at": datetime(2026, 3, 1, tzinfo=UTC)})
    await store.aput(("a",), "empty", {})
    [item] = await store.asearch(("a",), filter={"at": {"$gt": "2026-02-01"}})
    assert item.value == {"at": "2026-03-01T00:00:00Z"}
    assert (await store.aget(("a",), "empty")).value == {}
    with pytest.raises(ValueError, match=r"cannot use \$in"):
        await store.asearch(("a",), filter={"at": {"$in": []}})


async def test_one_graph_keeps_its_users_apart(client):
    async def swap(state: MessagesState, *, store: BaseStore):
        before = [item.value["text"] for item in await store.asearch((), query="note")]
        await store.aput(("notes",), "last", {"text": state["messages"][-1].text})
        return {"messages": [("ai", ", ".join(before))]}

    store = MemoryStore(client, user_id=lambda: get_config()["configurable"].get("user_id"))
    graph = StateGraph(MessagesState).add_node(swap).add_edge(START, "swap").compile(store=store)

    async def say(user, text):
        return (await graph.ainvoke({"messages": [text]}, {"configurable": {"user_id": user}}))["messages"][-1].text

    assert [await say("ana", "Ana's note"), await say("ben", "Ben's note"), await say("ana", "")] == [
        "",
        "",
        "Ana's note",
    ]
    with pytest.raises(ValueError, match="user_id"):
        await say(None, "Nobody's note")
