"""A small store with something of everything, and all that the API says about a store."""

import json
from contextlib import contextmanager

from memory_service.capture import redact

PROJECTS = ("shop", "支付")
EXACT_VALUE = '{"z": 0.1000000000000000055511151231257827, "a": [12345678901234567890123, null, "é"]}'
RETRIED = {
    "content": "数据库备份每晚运行",
    "project": "支付",
    "occurred_at": "0001-01-02",
    "idempotency_key": "backup-1",
}
_JSON = {"content-type": "application/json"}


async def furnish(api):
    """Every table and column that an export holds gets a value here."""
    await _records(api)
    await _turn(api)
    await _facts(api)
    await _of_a_user(api)
    await api.note(**RETRIED)
    await api.note('Line one\r\n\tline two\u2028line three\x85 \\ "quoted" \x1b[0m 🙂  ', project="支付")


async def _records(api):
    shop = {"project": "shop"}
    first = await api.note("The billing queue polls a table.", occurred_at="2026-01-05T09:00:00.123456Z", **shop)
    decision = await api.capture(
        "We use advisory locks for the billing queue.",
        thought_type="decision",
        source="review",
        track="billing",
        branch="Main",
        tags=["db", "queue"],
        agent_id="planner",
        principal="team-billing",
        session_id="s-1",
        metadata={"z": 1, "a": {"nested": [True, None, 1.5]}},
        supersedes=first["id"],
        idempotency_key="decision-1",
        **shop,
    )
    lesson = await api.note("Deploys use postgres://app:Tr0ub4dor-x9@db.test/shop", tier="warm", **shop)
    for relation in ("relates_to", "derived_from"):
        await api.ok("POST", "/v1/links", {"from_id": lesson["id"], "to_id": decision["id"], "relation": relation})
    result = await api.capture("Retrying twice clears the lock timeout.", kind="execution_fact", **shop)
    for number, ending in enumerate(["success", "failure", "success", "success"]):
        outcome = {"result": ending, "note": f"Attempt {number}", "session_id": f"s-{number}"}
        await api.ok("POST", f"/v1/memories/{result['id']}/outcomes", outcome)
    moved = await api.capture("keep the invoices immutable", kind="user_prompt", **shop)
    for tier in ("warm", "durable"):
        await api.ok("PATCH", f"/v1/memories/{moved['id']}", {"tier": tier})
    edited = await api.note("Refunds take a week.", tags=["money"], **shop)
    await api.ok("PATCH", f"/v1/memories/{edited['id']}", {"content": "Refunds take a day.", "tags": ["refunds"]})
    await api.capture("From now on always run the linter before you commit", kind="user_prompt", **shop)
    dismissed = await api.capture("From now on never touch the vendored code", kind="user_prompt", **shop)
    await api.ok("POST", f"/v1/audit/suspects/{dismissed['id']}/dismiss", {})
    for day in (3, 1, 2):
        run = {"content": f"pytest: {day} failed", "kind": "execution_fact", "occurred_at": f"2026-02-0{day}"}
        await api.ok("POST", "/v1/observations", run | {"series": "pytest"} | shop)
    gone = await api.note("This was a mistake.", idempotency_key="mistake-1", **shop)
    await api.ok("DELETE", f"/v1/memories/{gone['id']}")


async def _turn(api):
    said = [
        ("prompt", "Why are the receipts numbered twice?", None),
        ("prompt", "Look at the sequence first", None),
        ("event", "Edit receipts.py", {"files": ["receipts.py"]}),
        ("handoff", "Two workers read the same sequence value; it is now taken inside the insert.", None),
    ]
    for minute, (thought_type, content, metadata) in enumerate(said):
        fields = {"project": "shop", "session_id": "s-turn", "occurred_at": f"2026-01-20T10:0{minute}:00Z"}
        await api.capture(content, thought_type=thought_type, metadata=metadata, **fields)


async def _facts(api):
    shop = {"project": "shop"}
    proof = await api.capture("ss -ltn shows port 7000", kind="hook_event", occurred_at="2020-01-01", **shop)
    for port in (7000, 7100):
        await api.set_fact("api.port", port, **shop)
    details = {"note": "Moved back", "source": "ops", "agent_id": "deployer", "stale_after": "2999-01-01"}
    await api.set_fact("api.port", 7000, evidence=[proof["id"]], **details, **shop)
    for note in ("Asked ops", "Seen in ss"):
        await api.ok("POST", "/v1/facts/verify", {"key": "api.port", "version": 3, "note": note, **shop})
    record = (await api.ok("GET", "/v1/recent", limit=1, **shop))["results"][0]
    await api.ok("POST", f"/v1/memories/{record['id']}/outcomes", {"result": "success"})
    await api.set_fact("a.url", None, evidence=[record["id"]], **shop)
    exact = await api.put("/v1/facts", content=f'{{"project":"shop","key":"pi","value":{EXACT_VALUE}}}', headers=_JSON)
    assert exact.is_success
    for key, purge in (("old.host", False), ("old.user", True)):
        await api.set_fact(key, "x", **shop)
        await api.ok("DELETE", "/v1/facts", key=key, purge=purge, **shop)


async def _of_a_user(api):
    ana = {"project": "shop", "user_id": "Ana"}
    await api.note("Ana is away until the year 2999.", expires_at="2999-01-01", **ana)
    await api.set_fact("api.port", 7200, **ana)
    await api.ok("POST", "/v1/share", {"session_id": "s-ana"} | ana)


async def all_records(api, **filters):
    records, paging = [], {"include_noise": True, "include_superseded": True, "limit": 200} | filters
    while True:
        page = await api.ok("GET", "/v1/recent", **paging)
        records += page["results"]
        if not page["next_cursor"]:
            return records
        paging["cursor"] = page["next_cursor"]


async def as_seen(api):
    """The replies that describe a furnished store, by request."""
    paths = [f"/v1/facts?project={project}" for project in PROJECTS]
    paths += [f"/v1/facts/history?project=shop&key={key}" for key in ("api.port", "old.host", "old.user", "pi")]
    for record in await all_records(api):
        paths += [f"/v1/memories/{record['id']}{part}" for part in ("", "/history", "/lineage")]
    return await replies_to(api, paths)


async def replies_to(api, paths):
    """Numbers with a fraction stay text, to stay exact."""
    seen = {}
    for path in paths:
        response = await api.get(path)
        assert response.is_success, response.text
        seen[path] = json.loads(response.text, parse_float=str)
    return seen


async def exported(api, **params):
    response = await api.get("/v1/export", params=params)
    assert response.is_success, response.text
    return response.content


async def send_export(api, export, **params):
    return await api.post("/v1/import", content=export, params=params, headers={"content-type": "application/x-ndjson"})


async def imported(api, export, **params):
    response = await send_export(api, export, **params)
    assert response.is_success, response.text
    return response.json()


def lines_of(export):
    return [json.loads(line) for line in export.splitlines()]


def file_of(lines):
    """An export of these lines, with the count in its last line put right."""
    *lines, end = lines
    return "".join(f"{json.dumps(line)}\n" for line in [*lines, end | {"lines": len(lines) + 1}]).encode()


async def forget(api, **filters):
    preview = await api.ok("POST", "/v1/forget", filters)
    return await api.ok("POST", "/v1/forget", filters | {"confirmation": preview["confirmation"]})


@contextmanager
def weaker_redaction(monkeypatch):
    """As in an earlier release, which recognised less."""
    with monkeypatch.context() as patch:
        patch.setattr(redact, "_FINDERS", ())
        patch.setattr(redact, "find_private", lambda text: iter(()))
        patch.setattr(redact, "_harmless", set())
        yield
