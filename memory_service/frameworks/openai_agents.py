"""A session and tools for the OpenAI Agents SDK."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import Any, cast

from agents import RunContextWrapper, SessionSettings, Tool, TResponseInputItem, function_tool
from agents.exceptions import ModelBehaviorError

from memory_service.client import Client, ServiceError
from memory_service.frameworks import tools
from memory_service.frameworks.items import ItemStore, as_json, content_of
from memory_service.frameworks.users import user_from
from memory_service.protocol import limits
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import Memory
from memory_service.protocol.removal import HISTORY

# A provider's own ciphertext. Redaction would take some of it for a secret, and the provider then refuse the history.
# So these fields are stored in hexadecimal, under other names.
_SEALED_AS = {"encrypted_content": "hex:content", "signature": "hex:mark", "thought_signature": "hex:thought"}
_SEALED_FROM = {sealed: name for name, sealed in _SEALED_AS.items()}


class MemorySession:
    """One conversation of one user's. What they and the assistant say can be searched from their other ones."""

    def __init__(
        self,
        client: Client,
        session_id: str,
        *,
        user_id: str,
        project: str = "default",
        session_settings: SessionSettings | None = None,
    ) -> None:
        if not session_id.strip():
            raise ValueError("`session_id` is blank; name the conversation.")
        self.session_id = session_id
        self.session_settings = session_settings
        self._items = ItemStore(client, "openai-agents", user_from(user_id), project)
        self._adding = threading.Lock()  # so that a call and its result stay side by side

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        newest = islice(self._newest_first(limit), None if limit is None else max(limit, 0))
        return await asyncio.to_thread(lambda: [item for _, item in newest][::-1])

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await asyncio.to_thread(self._add, [as_json(item) for item in items])

    async def pop_item(self) -> TResponseInputItem | None:
        taken = (item for record, item in self._newest_first(1) if self._items.remove(record))
        return await asyncio.to_thread(next, taken, None)

    async def clear_session(self) -> None:
        await asyncio.to_thread(self._clear)

    def _newest_first(self, wanted: int | None) -> Iterator[tuple[Memory, TResponseInputItem]]:
        page = min(wanted or limits.PAGE_SIZE, limits.PAGE_SIZE)
        # A message that a later memory has replaced was said all the same, and one that was corrected was said once.
        records = self._items.records(page, session_id=self.session_id, include_superseded=True)
        for _, versions in groupby(records, lambda one: (one.occurred_at, one.metadata)):
            if (item := self._items.value_of(record := next(versions))) is not None:
                yield record, cast(TResponseInputItem, _unsealed(item))

    def _add(self, items: list[dict[str, Any]]) -> None:
        """If one is refused, none stays: a tool call without its result would spoil every later turn."""
        stored: list[Memory] = []
        with self._adding:
            try:
                for item in items:
                    stored.append(self._items.put(_sealed(item), session_id=self.session_id, **_record_of(item)))
            except ServiceError:
                for record in stored:
                    self._items.remove(record)
                raise

    def _clear(self) -> None:
        forget = partial(self._items.client.forget_matching, session_id=self.session_id, **self._items.scope)
        if confirmation := forget().confirmation:
            forget(confirmation=confirmation)


def _record_of(item: dict[str, Any]) -> dict[str, Any]:
    """What was said is kept as `POST /v1/capture/messages` keeps it, and the rest is noise."""
    role, content = item.get("role"), item.get("content")
    blocks = content if isinstance(content, list) else [{"text": content}]
    text = "\n".join(one["text"] for one in blocks if isinstance(one, dict) and isinstance(one.get("text"), str))
    label = " ".join(str(one) for one in (role, item.get("type", "message"), item.get("name")) if one)
    if role in ("user", "assistant") and text.strip():
        said = {"kind": Kind.DURABLE_MEMORY, "tier": Tier.WARM, "source": "messages", "metadata": {"role": role}}
        return said | {"content": content_of(text, label)}
    return {"kind": Kind.HOOK_EVENT, "source": HISTORY, "content": content_of("", label or "item"), "metadata": {}}


def _sealed(item: dict[str, Any]) -> Any:
    return _recoded(item, _SEALED_AS, lambda text: text.encode().hex())


def _unsealed(item: dict[str, Any]) -> Any:
    return _recoded(item, _SEALED_FROM, lambda digits: bytes.fromhex(digits).decode())


def _recoded(value: Any, names: dict[str, str], recode: Callable[[str], str]) -> Any:
    if not isinstance(value, dict):
        return [_recoded(one, names, recode) for one in value] if isinstance(value, list) else value
    return dict(
        (names[name], recode(one)) if name in names and isinstance(one, str) else (name, _recoded(one, names, recode))
        for name, one in value.items()
    )


def memory_tools(
    client: Client, *, user_id: str | Callable[[RunContextWrapper[Any]], str], project: str = "default"
) -> list[Tool]:
    """`search_memory`, `remember` and `forget`. `user_id` may be a function of the run's context."""

    def memory_of(context: RunContextWrapper[Any]) -> tools.Tools:
        return tools.Tools(client, user_from(user_id, context), project)

    @function_tool(description_override=tools.SEARCH, failure_error_function=_for_the_model)
    def search_memory(context: RunContextWrapper[Any], query: str) -> str:
        return memory_of(context).search(query)

    @function_tool(description_override=tools.REMEMBER, failure_error_function=_for_the_model)
    def remember(context: RunContextWrapper[Any], text: str, replaces: str | None = None) -> str:
        return memory_of(context).remember(text, replaces)

    @function_tool(description_override=tools.FORGET, failure_error_function=_for_the_model)
    def forget(context: RunContextWrapper[Any], memory_id: str) -> str:
        return memory_of(context).forget(memory_id)

    return [search_memory, remember, forget]


def _for_the_model(_: RunContextWrapper[Any], error: Exception) -> str:
    if isinstance(error, tools.Mistake | ModelBehaviorError):
        return str(error)
    raise error
