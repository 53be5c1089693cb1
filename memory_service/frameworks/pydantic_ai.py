"""A toolset for Pydantic AI."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic_ai import FunctionToolset, ModelRetry, RunContext

from memory_service.client import Client
from memory_service.frameworks import tools
from memory_service.frameworks.users import user_from


def memory_toolset(
    client: Client, *, user_id: str | Callable[[RunContext[Any]], str], project: str = "default"
) -> FunctionToolset[Any]:
    """`search_memory`, `remember` and `forget`. `user_id` may be a function of the run's context."""
    toolset: FunctionToolset[Any] = FunctionToolset(id="memory-service")

    @contextmanager
    def memory_of(context: RunContext[Any]) -> Iterator[tools.Tools]:
        try:
            yield tools.Tools(client, user_from(user_id, context), project)
        except tools.Mistake as mistake:
            raise ModelRetry(str(mistake)) from None

    @toolset.tool(description=tools.SEARCH)
    def search_memory(context: RunContext[Any], query: str) -> str:
        with memory_of(context) as memory:
            return memory.search(query)

    @toolset.tool(description=tools.REMEMBER)
    def remember(context: RunContext[Any], text: str, replaces: str | None = None) -> str:
        with memory_of(context) as memory:
            return memory.remember(text, replaces)

    @toolset.tool(description=tools.FORGET)
    def forget(context: RunContext[Any], memory_id: str) -> str:
        with memory_of(context) as memory:
            return memory.forget(memory_id)

    return toolset
