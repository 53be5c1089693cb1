"""A few days in the life of an invented shop: notes, sessions, facts and recalls, for the console to show."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

LOCKS = "The billing queue takes a PostgreSQL advisory lock per invoice, so two workers never charge the same customer."
RULE = "From now on, never retry a declined card more than twice. The bank flags us for it."

NOTES = [
    ("billing", "A lock on the billing queue is released when its worker's connection drops, so no lease is needed."),
    (
        "billing",
        "Billing queue workers must not go through PgBouncer: session locks do not survive transaction pooling.",
    ),
    ("billing", "Failed charges go back on the billing queue after 1, 6 and 24 hours, then to the dead-letter table."),
    ("billing", "Every charge sends the invoice id as its idempotency key, so a retry from the queue is safe."),
    ("money", "Amounts are integer cents everywhere. Floats appear only when a receipt is rendered."),
    ("release", "Releases go out on Tuesdays, from a tag on main. Migrations ship one release before the code."),
    ("search", "The catalogue index is rebuilt nightly. Price changes reach it through the outbox within a minute."),
    ("testing", "Checkout tests use the fake gateway. The sandbox is rate-limited and makes CI flaky."),
]
SESSIONS = {
    ("7c1e42b9", "claude-code", "fix/double-charge", 2): [
        ("prompt", "customers got charged twice last night, look at the billing queue locks"),
        ("event", "PostToolUse: Grep advisory_lock billing/queue/"),
        ("event", "PostToolUse: Read billing/queue/locks.py"),
        ("event", "PostToolUseFailure: Bash python -m billing.replay --night (exit 1)\nERROR: deadlock detected"),
        ("result", "Tests failed: pytest tests/billing. 2 failed, 146 passed. One invoice is charged twice."),
        ("prompt", "why does the billing queue lock not hold?"),
        ("event", "PostToolUse: Bash psql -c 'select * from pg_locks'\n(0 rows)"),
        ("dispatch", "Traced the double charge. The billing worker moved behind PgBouncer on Monday, which dropped its "
                     "lock after each transaction. 14 invoices were charged twice; refunds are drafted, not sent."),
        ("prompt", RULE),
        ("event", "PostToolUse: Edit billing/queue/locks.py"),
        ("event", "PostToolUse: Edit deploy/worker.yaml"),
        ("result", "Tests passed: pytest tests/billing. 148 passed in 21 s."),
        ("prompt", "use the staging database for the smoke test"),
        ("result", "Deploy finished: billing-worker 4.12.1 is live on staging, with 3 of 3 replicas ready."),
    ],
    ("e58d03af", "codex", "feat/gift-cards", 27): [
        ("prompt", "add gift cards as a payment method at checkout"),
        ("event", "PostToolUse: Read checkout/payments.py"),
        ("prompt", "We decided to keep gift card balances in the ledger, not in a table of their own."),
        ("event", "PostToolUse: apply_patch checkout/gift_cards.py"),
        ("prompt", "show me the billing queue locks again"),
        ("prompt", "use the staging database for the smoke test"),
        ("dispatch", "Gift cards work at checkout, alone or split with a card. Refunds to a gift card are not done."),
    ],
    ("2b90f7d4", "cursor", "main", 74): [
        ("prompt", "is the billing queue stuck? check the locks"),
        ("event", "afterShellExecution: Shell docker compose up worker (exit 137)\nworker-1 was OOM-killed"),
        ("prompt", "I prefer small commits with the ticket number first in the subject."),
        ("prompt", "use the staging database for the smoke test"),
        ("result", "Migration finished: 0042_invoice_attempts ran in 3.1 s on staging."),
    ],
}  # fmt: skip
QUERIES = [
    "billing queue locks",
    "how are failed charges retried",
    "which port does the api use",
    "when do releases go out",
    "gift card refunds",
    "small commits",
]


def hours_ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours)).isoformat()


async def set_scene(api):
    """Returns the records that tests start from."""
    shop = {"project": "shop", "agent_id": "claude-code", "thought_type": "decision"}
    items = [
        shop | {"content": text, "tags": [tag], "occurred_at": hours_ago(50 + 31 * n)}
        for n, (tag, text) in enumerate(NOTES)
    ]
    items.append(
        {
            "content": "Posts are drafted in Markdown and built with Hugo.",
            "project": "blog",
            "occurred_at": hours_ago(99),
        }
    )
    for (session, agent, branch, hours), steps in SESSIONS.items():
        where = {"project": "shop", "session_id": session, "agent_id": agent, "branch": branch}
        items += [
            where | {"content": text, "thought_type": kind, "occurred_at": hours_ago(hours - n / 23)}
            for n, (kind, text) in enumerate(steps)
        ]
    records = await api.capture_all(items)
    old = await api.capture(
        "The billing queue uses a Redis lock with a 30 s lease.", **shop, occurred_at=hours_ago(900)
    )
    locks = await api.capture(
        LOCKS, **shop, supersedes=old["id"], tags=["billing", "postgres"], branch="main", occurred_at=hours_ago(30),
        metadata={"ticket": "SHOP-412", "files": ["billing/queue/locks.py"]},
    )  # fmt: skip
    report = next(one for one in records if one["kind"] == "dispatch_summary")
    await api.ok("POST", "/v1/links", {"from_id": locks["id"], "to_id": report["id"], "relation": "relates_to"})
    for result, note in (("failure", "The lock did not hold behind PgBouncer."), ("success", "Held with 8 workers.")):
        await api.ok(
            "POST", f"/v1/memories/{locks['id']}/outcomes", {"result": result, "note": note, "session_id": "7c1e42b9"}
        )
    await _set_facts(api, records[2], report)
    await api.embedded()
    return SimpleNamespace(locks=locks, old=old, rule=next(one for one in records if one["content"] == RULE))


async def _set_facts(api, retries, report):
    by = {"project": "shop", "agent_id": "claude-code"}
    await api.set_fact("api.port", 7000, **by)
    await api.set_fact("api.port", 7100, **by, note="7000 is taken by AirPlay on macOS.")
    await api.set_fact("billing.retry_hours", [1, 6, 24], **by, evidence=[retries["id"]])
    await api.set_fact("billing.worker.pooled", False, **by, evidence=[report["id"]])
    await api.set_fact("staging.version", "4.11.0", **by, stale_after=hours_ago(5))
    await api.ok("POST", "/v1/facts/verify", {"project": "shop", "key": "billing.retry_hours", "version": 1})


async def recall_as_agents_do(api, rounds=1):
    for _ in range(rounds):
        for query in QUERIES:
            await api.search(query, project="shop")
        await api.context(QUERIES[0], project="shop")
        await api.context(QUERIES[1], project="shop", depth="deep")
        await api.context(project="shop")
        for key in ("api.port", "billing.retry_hours", "api_port"):
            await api.get("/v1/facts/lookup", params={"project": "shop", "key": key})
