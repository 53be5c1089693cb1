"""A tour of the service, in a throw-away store."""

import click
from msgspec import structs

from memory_service.cli.output import console, styled
from memory_service.cli.views import placement, shortened, show_fact, show_search
from memory_service.client import Client
from memory_service.protocol.kinds import Tier
from memory_service.protocol.memories import CAPTURE, Capture

_PROJECT = "shop"
_QUERY = "how do we lock the billing queue?"
_MIX = [
    Capture("We lock the billing queue with advisory locks, because row locks deadlocked.", thought_type="decision"),
    Capture("Always run the migrations before you start a billing worker."),
    Capture("can you check why the billing queue lock keeps timing out?"),
    Capture("fix the lock on the billing queue and run the tests", source="hook:UserPromptSubmit"),
    Capture('{"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file": "billing/queue_lock.py"}}'),
    Capture("PostToolUse Edit billing/queue.py: lock timeout raised to 5 s", source="claude-code-hook"),
    Capture("===== 48 passed, 2 skipped in 6.31s ====="),
    Capture("Moved the billing workers to one lock for each account. No deadlock in 10,000 jobs.", source="subagent"),
    Capture("From now on, write invoices in the customer's language.", source="prompt", tier=Tier.DURABLE),
]


@click.command()
def demo() -> None:
    """Show what the service does, in a throw-away store."""
    from memory_service.cli.throwaway import throwaway_service

    with throwaway_service() as service:
        client = service.client
        _heading("Nine captures. The service works out what each is for")
        _capture_the_mix(client)
        _heading(f"A search is quiet: {_QUERY}")
        show_search(client.search(_QUERY, project=_PROJECT, limit=3))
        _heading("The same search, with --include-noise")
        show_search(client.search(_QUERY, project=_PROJECT, limit=5, include_noise=True))
        _heading("A fact has an exact key, and needs no search")
        client.set_fact("billing.lock_timeout_seconds", 2, project=_PROJECT)
        client.set_fact("billing.lock_timeout_seconds", 5, project=_PROJECT, note="raised after the deadlocks")
        show_fact(client.get_fact("billing.lock_timeout_seconds", project=_PROJECT))
    _heading("Nothing was kept. `memory-service serve` starts a store of your own")


def _capture_the_mix(client: Client) -> None:
    out = console()
    for capture in _MIX:
        memory = client.call(CAPTURE, structs.replace(capture, project=_PROJECT)).memory
        out.print(styled(shortened(memory.content, 100)))
        out.print(styled("  ") + placement(memory) + styled(f", because {memory.placement.reason}\n", "dim"))


def _heading(text: str) -> None:
    console().print(styled(f"\n{text}\n", "bold underline"))
