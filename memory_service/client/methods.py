"""The methods of both clients. Each takes the fields of its operation's request, and returns its reply."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from memory_service.protocol import audit, context, facts, health, hooks, links, memories, recall, removal, stats
from memory_service.protocol.base import Operation

if TYPE_CHECKING:
    from memory_service.client.clients import AsyncClient, Client

P = ParamSpec("P")
R = TypeVar("R")


class Method(Generic[P, R]):
    """An operation as a method: plain on `Client`, awaitable on `AsyncClient`."""

    def __init__(self, operation: Operation[P, R]) -> None:
        self.operation = operation

    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: "AsyncClient", owner: type) -> Callable[P, Awaitable[R]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self

        def method(*args: P.args, **kwargs: P.kwargs) -> Any:
            return client.call(self.operation, self.operation.request(*args, **kwargs))

        method.__name__, method.__doc__ = self.operation.name, f"{self.operation.summary}."
        return method


class Methods:
    capture = Method(memories.CAPTURE)
    capture_batch = Method(memories.CAPTURE_BATCH)
    classify = Method(memories.CLASSIFY)
    get = Method(memories.GET)
    correct = Method(memories.CORRECT)
    forget = Method(memories.FORGET)
    forget_matching = Method(removal.FORGET_MATCHING)
    history = Method(memories.HISTORY)
    record_outcome = Method(memories.RECORD_OUTCOME)

    hook = Method(hooks.HOOK)
    observe = Method(hooks.OBSERVE)

    search = Method(recall.SEARCH)
    recent = Method(recall.RECENT)
    context = Method(context.CONTEXT)

    link = Method(links.LINK)
    unlink = Method(links.UNLINK)
    lineage = Method(links.LINEAGE)
    compare = Method(links.COMPARE)

    set_fact = Method(facts.SET_FACT)
    get_fact = Method(facts.GET_FACT)
    list_facts = Method(facts.LIST_FACTS)
    fact_history = Method(facts.FACT_HISTORY)
    verify_fact = Method(facts.VERIFY_FACT)
    retract_fact = Method(facts.RETRACT_FACT)

    audit_compare = Method(audit.AUDIT_COMPARE)
    audit_replay = Method(audit.AUDIT_REPLAY)
    audit_facts = Method(audit.AUDIT_FACTS)
    suspects = Method(audit.SUSPECTS)
    promote = Method(audit.PROMOTE)
    dismiss = Method(audit.DISMISS)
    stats = Method(stats.STATS)

    health = Method(health.HEALTH)
