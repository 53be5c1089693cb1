"""Every route of the real application and every MCP tool, called by everyone who should not get through.

A route or a tool that has no call here fails the first test.
"""

import json
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from uuid import UUID

import pytest
from litestar import get

from memory_service.api.app import application
from memory_service.service import keys
from tests.support.keys import grant, holders
from tests.support.services import running
from tests.support.stores import exported, file_of, imported

pytestmark = pytest.mark.slow

SECRET = "The zeppelin merger closes on Friday."
RULE = "From now on never mention the zeppelin merger"
QUERY = "zeppelin merger"
NOTE, OTHER, NOISE, SUSPECT = (str(UUID(int=number)) for number in range(1, 5))
RULES = [str(UUID(int=number)) for number in (8, 12)]
MCP_HEADERS = {"accept": "application/json, text/event-stream"}


def vault(project, user=None):
    """An export, so that the ids are known beforehand."""
    shared = {"type": "memory", "project": project, "tier_chosen": False, "basis": "explicit", "reason": "given"}
    shared |= {"tags": [], "metadata": {}, "agent_id": "counsel", "principal": user or "someone", "session_id": "talks"}
    shared |= {"occurred_at": "2026-03-01", "created_at": "2026-03-01", "user_id": user}
    lasting, noise = {"kind": "durable_memory", "tier": "durable"}, {"kind": "user_prompt", "tier": "cold"}
    return file_of(
        [
            {"type": "header", "format": "memory-service-export", "version": 2},
            shared | lasting | {"id": NOTE, "content": SECRET},
            shared | lasting | {"id": OTHER, "content": "The zeppelin price is agreed."},
            shared | noise | {"id": NOISE, "content": RULE},
            shared | noise | {"id": SUSPECT, "content": "From now on always encrypt the zeppelin merger papers"},
            *(
                shared | lasting | {"id": one, "content": f"Never discuss zeppelin {one}.", "source": "rule:quoted"}
                for one in RULES
            ),
            {"type": "end"},
        ]
    )


@dataclass(frozen=True)
class Call:
    """`role` is the least that may make it, and `None` needs no key. `project` is where a project can be named."""

    method: str
    route: str
    role: str | None
    body: object = None
    query: dict = field(default_factory=dict)
    project: str | None = None
    id: str = NOTE

    @property
    def takes_a_user(self):
        return self.role and not re.match("/v1/(import|rescan|me$|keys|projects|users/)|/metrics", self.route)

    async def made_by(self, api, project, user=None):
        path = self.route.format(id=self.id, agent="claude-code", name="icon.svg", user_id=user or "someone")
        named = {"project": project} if project and self.project else {}
        named |= {"user_id": user} if user and self.takes_a_user else {}
        in_body = self.project in ("body", "items") or (self.body is not None and self.project is None)
        query, body = self.query | ({} if in_body else named), self.body
        if self.project == "file":
            headers = {"content-type": "application/x-ndjson"}
            return await api.post(path, content=vault(project or "default"), headers=headers)
        if self.project == "items":
            body = {"items": [item | named for item in body]}
        elif in_body:
            body = body | named
        if body is None:
            return await api.request(self.method, path, params=query)
        return await api.send_json(self.method, path, body, params=query, headers=MCP_HEADERS)


def tool(name, role, **arguments):
    call = {"name": f"memory_{name}", "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    return Call("POST", "/mcp", role, message, project="query")


def in_query(method, route, role, **query):
    return Call(method, route, role, query=query, project="query")


def in_body(method, route, role, **body):
    return Call(method, route, role, body, project="body")


LINK = {"from_id": NOTE, "to_id": OTHER, "relation": "relates_to"}
CHECKOUT = {"name": "vault", "long_name": "example.com/vault", "marks": ["remote:example.com/vault"]}
CALLS = [
    *(Call(method, route, None) for method in ("GET", "HEAD") for route in ("/", "/console/{name}")),
    Call("GET", "/openapi.json", None),
    Call("GET", "/health", None),
    Call("GET", "/metrics", "reader"),
    in_query("GET", "/v1/stats", "reader"),
    in_query("GET", "/v1/export", "reader"),
    in_query("GET", "/v1/recent", "reader", include_noise=True),
    Call("GET", "/v1/projects", "reader"),
    Call("GET", "/v1/me", "reader"),
    in_query("GET", "/v1/users", "reader"),
    in_query("GET", "/v1/ingested", "reader", digest="a" * 64),
    Call("POST", "/v1/projects/resolve", "reader", {"checkout": CHECKOUT}),
    Call("POST", "/v1/projects/resolve", "reader", {"checkout": CHECKOUT | {"declared": "vault"}}),
    in_query("GET", "/v1/sessions", "reader"),
    in_query("GET", "/v1/sessions", "reader", query=QUERY),
    in_query("GET", "/v1/sessions/timeline", "reader", session_id="talks"),
    in_query("GET", "/v1/facts", "reader"),
    Call("GET", "/v1/facts", "reader", query={"all_projects": True, "contains": "MERGER"}),
    in_query("GET", "/v1/audit/suspects", "reader", dismissed=True),
    in_query("GET", "/v1/recent", "reader", ids=NOTE),
    in_query("GET", "/v1/facts/lookup", "reader", key="merger.date"),
    in_query("GET", "/v1/facts/history", "reader", key="merger.date"),
    in_query("GET", "/v1/audit/facts", "reader"),
    in_query("GET", "/v1/audit/replay", "reader"),
    in_query("GET", "/v1/audit/suspects", "reader"),
    in_query("GET", "/v1/rules", "reader"),
    in_body("POST", "/v1/audit/compare", "reader", query=QUERY),
    in_body("POST", "/v1/search", "reader", query=QUERY),
    in_body("POST", "/v1/context", "reader", query=QUERY, depth="deep"),
    in_body("POST", "/v1/context", "reader", query="merger.date"),
    in_body("POST", "/v1/context", "reader"),
    in_body("POST", "/v1/classify", "reader", content=SECRET),
    Call("GET", "/v1/memories/{id}", "reader"),
    Call("GET", "/v1/memories/{id}/history", "reader"),
    Call("GET", "/v1/memories/{id}/turns", "reader"),
    Call("GET", "/v1/memories/{id}/lineage", "reader"),
    Call("GET", "/v1/memories/{id}/compare", "reader", query={"other": OTHER}),
    tool("search", "reader", query=QUERY),
    tool("search", "reader", query=QUERY, all_projects=True, include_noise=True),
    tool("recent", "reader", all_projects=True),
    tool("context", "reader", query=QUERY),
    tool("read", "reader", id=NOTE),
    tool("turns", "reader", id=NOTE),
    tool("sessions", "reader", all_projects=True),
    tool("fact_get", "reader", key="merger.date"),
    tool("fact_list", "reader"),
    tool("fact_history", "reader", key="merger.date"),
    tool("timeline", "reader", session_id="talks"),
    tool("history", "reader", id=NOTE),
    tool("rules", "reader"),
    tool("suspects", "reader"),
    Call("POST", "/v1/links", "writer", LINK),
    Call("DELETE", "/v1/links", "writer", LINK),
    Call("PATCH", "/v1/memories/{id}", "writer", {"tags": ["seen"]}),
    Call("POST", "/v1/memories/{id}/outcomes", "writer", {"result": "failure"}),
    Call("POST", "/v1/audit/suspects/{id}/dismiss", "writer", {}, id=SUSPECT),
    Call("POST", "/v1/audit/suspects/{id}/undo", "writer", {}, id=SUSPECT),
    Call("POST", "/v1/audit/suspects/{id}/promote", "writer", {}, id=NOISE),
    Call(
        "POST", "/v1/hooks/{agent}", "writer", {"hook_event_name": "SessionStart", "session_id": "s"}, project="query"
    ),
    Call(
        "POST",
        "/v1/hooks/{agent}",
        "writer",
        {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": RULE},
        project="query",
    ),
    in_body("POST", "/v1/capture", "writer", content=SECRET, kind="durable_memory"),
    in_body("POST", "/v1/capture", "writer", content="Paid.", idempotency_key="deal-1"),
    in_body("POST", "/v1/capture", "writer", content="It is off.", supersedes=OTHER),
    in_body("POST", "/v1/observations", "writer", content="3 passed", series="tests"),
    Call("POST", "/v1/observations/batch", "writer", [{"content": SECRET, "unless": ["deal-2"]}], project="items"),
    Call("POST", "/v1/capture/batch", "writer", [{"content": SECRET}], project="items"),
    in_body("POST", "/v1/capture/messages", "writer", messages=[{"role": "user", "content": SECRET}]),
    in_body("POST", "/v1/ingested/keys", "writer", keys=["deal-1"]),
    in_body("PUT", "/v1/ingested", "writer", digest="b" * 64, records=1),
    in_body("POST", "/v1/share", "writer", session_id="talks"),
    in_body("POST", "/v1/facts/verify", "writer", key="merger.date", version=1),
    tool("fact_verify", "writer", key="merger.date", version=1),
    in_body("PUT", "/v1/facts", "writer", key="merger.price", value=1, evidence=[NOTE]),
    in_body("PUT", "/v1/facts", "writer", key="merger.date", value="never"),
    in_query("DELETE", "/v1/facts", "writer", key="merger.date"),
    tool("capture", "writer", content=SECRET),
    tool("correct", "writer", id=NOTE, tier="cold"),
    tool("outcome", "writer", id=NOTE, result="success"),
    tool("fact_set", "writer", key="merger.date", value="soon"),
    tool("fact_retract", "writer", key="merger.date"),
    tool("keep", "writer", id=SUSPECT, content="The merger papers are encrypted."),
    tool("dismiss", "writer", id=SUSPECT),
    tool("undismiss", "writer", id=SUSPECT),
    tool("rule_drop", "writer", id=RULES[0]),
    Call("DELETE", "/v1/rules/{id}", "writer", id=RULES[1]),
    tool("forget", "writer", id=SUSPECT),
    Call("DELETE", "/v1/memories/{id}", "writer"),
    in_body("POST", "/v1/forget", "writer", session_id="talks"),
    Call("DELETE", "/v1/users/{user_id}", "writer"),
    Call("GET", "/v1/keys", "admin"),
    Call("POST", "/v1/keys", "admin", {"principal": "ci", "role": "reader"}),
    Call("DELETE", "/v1/keys/{id}", "admin", id="0" * 12),
    in_body("POST", "/v1/rescan", "admin"),
    in_body("POST", "/v1/forget", "admin", since="2000-01-01"),
    in_body("POST", "/v1/projects/rename", "admin", to="vault"),
    in_body("POST", "/v1/projects/merge", "admin", to="vault"),
    Call("POST", "/v1/import", "admin", project="file"),
]


def routes_of(app):
    """Litestar answers OPTIONS by itself, with the `Allow` header alone."""
    return {
        (method, route.path_format)
        for route in app.routes
        for method in route.methods
        if method != "OPTIONS" or route.route_handler_map[method][0].handler_name != "options_handler"
    }


def refusal_in(response):
    """The code of a refusal, however HTTP or MCP wraps it."""
    if not response.content or "json" not in response.headers["content-type"].replace("ndjson", ""):
        return None if response.is_success else response.status_code
    reply = response.json()
    if "jsonrpc" in reply:
        return reply["result"]["content"][0]["text"].partition(":")[0] if reply["result"].get("isError") else None
    if response.request.url.path.endswith("/batch") and response.is_success:
        return reply["results"][0].get("error", {}).get("code")
    return None if response.is_success else reply["code"]


async def fill_the_vault(owner, user=None):
    """With a user, it is all theirs."""
    await imported(owner, vault("vault", user))
    whose = {"user_id": user} if user else {}
    await owner.capture("Paid.", idempotency_key="deal-1", project="vault", **whose)
    await owner.set_fact("merger.date", "Friday", project="vault", evidence=[NOTE], **whose)
    await owner.ok("PUT", "/v1/ingested", {"digest": "a" * 64, "records": 4, "project": "vault"} | whose)
    await owner.embedded()
    for project in ("vault", None):
        await owner.search("zeppelin merger date", project=project, **whose)
    missing = await owner.get("/v1/facts/lookup", params={"project": "vault", "key": "merger.banker"} | whose)
    assert missing.status_code == 404
    await owner.ok("GET", "/v1/stats")  # which writes the recall log


async def test_every_route_and_tool_has_a_call_here(api):
    called = {(call.method, call.route) for call in CALLS}
    app = application(api.service)
    assert routes_of(app) == called
    app.register(get("/v1/new")(_new_route))
    assert routes_of(app) - called == {("GET", "/v1/new")}
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    tools = (await api.send_json("POST", "/mcp", listing, headers=MCP_HEADERS)).json()["result"]["tools"]
    assert {one["name"] for one in tools} == {call.body["params"]["name"] for call in CALLS if call.route == "/mcp"}


async def _new_route() -> None:
    pass


async def test_without_a_key_in_force_only_the_pages_and_health_answer(api):
    async with holders(api, grant(), grant()) as (owner, former):
        await fill_the_vault(owner)
        before = await exported(former)
        await keys.revoke(api.service.database, former.key.id)
        for caller, code in ((api, "key_required"), (former, "invalid_key")):
            for call in CALLS:
                response = await call.made_by(caller, "vault")
                assert refusal_in(response) == (call.role and code), call
                assert call.role is None or response.headers["www-authenticate"] == "Bearer"
                assert "zeppelin" not in response.text
        assert await exported(owner) == before


@pytest.mark.parametrize("role", ["reader", "writer", "admin"])
async def test_a_role_may_make_its_own_calls_and_no_others(api, role):
    """This also shows that each call is sound, so that a refusal elsewhere in this file means something."""
    allowed = [None, "reader", "writer", "admin"]
    allowed = allowed[: allowed.index(role) + 1]
    async with holders(api, grant(), grant(role, projects=["vault"])) as (owner, caller):
        await fill_the_vault(owner)
        before = await exported(owner)
        for call in CALLS:
            response = await call.made_by(caller, "vault")
            passed = "key_not_found" if call.route == "/v1/keys/{id}" else None
            assert refusal_in(response) == (passed if call.role in allowed else "role_forbidden"), (call, response.text)
        assert (await exported(owner) == before) is (role == "reader")


async def test_a_key_for_another_project_is_refused_wherever_it_names_ours(api):
    async with holders(api, grant(), grant(projects=["default"])) as (owner, outsider):
        await fill_the_vault(owner)
        for call in CALLS:
            reads_no_project = call.route == "/v1/classify" or re.search("'id': '|all_projects", str(call.body))
            if call.project and not reads_no_project:
                assert refusal_in(await call.made_by(outsider, "vault")) == "project_forbidden", call


_UNSTEADY = re.compile(
    r"""(?!0{8})[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | \d{4}-\d\d-\d\d(?:[T\ ][0-9:.]+Z?)?
      | "(?:confirmation|key)":"[^"]+" | "id":"\w{12}" | "last_used_at":(?:null|"[^"]+")
      | "local_key":(?:null|\{[^}]+\}) | "\w*bytes":\d+
      | "(?:\w+_ms|p\d\d)":[0-9.]+ | memory_recall_duration_seconds_(?:bucket|sum).* """,
    re.VERBOSE,
)


async def transcript(caller, calls, user=None):
    """All that a caller is told, but for new ids and times."""
    await caller.note("Our own zeppelin is grounded until the merger of two hangars.", user_id=user)
    await caller.set_fact("merger.dates", "unknown", user_id=user)
    told = []
    for call in calls:
        for project in ("vault", None) if call.project else (None,):
            await caller.embedded()
            response = await call.made_by(caller, project, user)
            told.append((call.route, json.dumps(call.body), response.status_code, _UNSTEADY.sub("…", response.text)))
    return told


@pytest.fixture
def empty_service(settings, fresh_database, embedder):
    @asynccontextmanager
    async def service():
        async with fresh_database() as url, running(replace(settings, database_url=url), lambda: embedder) as empty:
            yield empty

    return service


@pytest.mark.parametrize("outside", [{"projects": ["default"]}, {"workspace": "rival"}], ids=["project", "workspace"])
async def test_an_outsider_is_told_just_what_a_store_without_our_data_would_tell(api, empty_service, outside):
    """Results, scores, counts, suggestions, receipts, refusals and metrics: no difference, so no leak."""
    # An id names one record in a workspace, so within one an import must say that it is taken.
    calls = [call for call in CALLS if "workspace" in outside or call.route != "/v1/import"]

    async with holders(api, grant(), grant(**outside)) as (owner, outsider):
        await fill_the_vault(owner)
        before = await exported(owner, project="vault")
        told = await transcript(outsider, calls)
        assert await exported(owner, project="vault") == before
    async with empty_service() as empty, holders(empty, grant(**outside)) as (outsider,):
        for ours, theirs in zip(told, await transcript(outsider, calls), strict=True):
            assert ours == theirs


async def test_a_person_is_refused_wherever_they_name_another_user(api):
    async with holders(api, grant(), grant("writer", principal="ben")) as (owner, ben):
        await fill_the_vault(owner, "ann")
        before = await exported(owner)
        for call in CALLS:
            if call.role in ("reader", "writer") and (call.takes_a_user or "user_id" in call.route):
                assert refusal_in(await call.made_by(ben, "vault", "ann")) == "user_forbidden", call
        assert await exported(owner) == before


@pytest.mark.parametrize(
    ("holder", "user"),
    [
        (grant("writer", principal="ben"), None),
        (grant("writer", principal="app", application=True), "ben"),
        (grant("writer", principal="app", application=True), "Ann"),
    ],
    ids=["person", "application", "other case"],
)
async def test_a_user_is_told_just_what_a_store_without_the_others_would_tell(api, empty_service, holder, user):
    # The counters for Prometheus are a project's.
    calls = [call for call in CALLS if call.route != "/metrics"]
    async with holders(api, grant(), holder) as (owner, caller):
        await fill_the_vault(owner, "ann")
        before = await exported(owner, user_id="ann")
        told = await transcript(caller, calls, user)
        assert await exported(owner, user_id="ann") == before
    async with empty_service() as empty, holders(empty, holder) as (caller,):
        await caller.ok("DELETE", f"/v1/memories/{(await caller.note('So it exists.', project='vault'))['id']}")
        for ours, theirs in zip(told, await transcript(caller, calls, user), strict=True):
            assert ours == theirs
