"""A store for LangGraph."""

import asyncio
import json
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from memory_service.client import Client
from memory_service.frameworks.items import ItemStore, as_json, content_of
from memory_service.frameworks.users import user_from
from memory_service.protocol import limits
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import Hit

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class MemoryStore(BaseStore):
    """The items of one user. `user_id` may be a function, which is called for each batch.

    `fields` are the paths whose text a query searches, unless `put` names others. Without them it is all of an item.
    """

    def __init__(
        self,
        client: Client,
        *,
        user_id: str | Callable[[], str],
        project: str = "default",
        fields: Sequence[str] | None = None,
    ) -> None:
        self._client, self._project, self._fields = client, project, fields
        self._user_id = user_id if callable(user_id) else user_from(user_id)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, the reads see none of the batch's writes, and an item's last write holds."""
        store, ops = ItemStore(self._client, "langgraph", user_from(self._user_id), self._project), list(ops)
        results = [_read(store, op) for op in ops]
        for op in {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}.values():
            _write(store, op, self._fields if op.index is None else op.index or ())
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)


def _read(store: ItemStore, op: Op) -> Result:
    match op:
        case GetOp():
            return _get(store, op)
        case SearchOp():
            return _search(store, op)
        case ListNamespacesOp():
            return _namespaces(store, op)
        case PutOp():
            return None
    raise ValueError(f"{type(op).__name__} is not an operation of a store.")


def _write(store: ItemStore, op: PutOp, fields: Sequence[str] | None) -> None:
    """The versions of an item are one series, so the service leaves one of them current, whoever else is writing."""
    old = _record_at(store, op)
    if op.value is not None:
        value, address = as_json(dict(op.value)), _digest(op.namespace, op.key)
        texts = _texts_in(value) if fields is None else (t for path in fields for t in get_text_at_path(value, path))
        text = "\n".join(texts)
        about = {
            "address": address,
            "under": {str(depth): _digest(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)},
            "namespace": op.namespace,
            "name": op.key,
            "indexed": bool(text.strip()),
        } | ({"created_at": _created_at(old).isoformat()} if old else {})
        content = content_of(text, f"Item {'/'.join((*op.namespace, op.key))}")
        if store.put(value, content, about, kind=Kind.EXECUTION_FACT, series=f"langgraph:{address}").superseded_by:
            return  # by a later write, which clears up
    while old and not store.remove(old) and op.value is None:
        old = _record_at(store, op)


def _texts_in(value: Any, name: str = "") -> Iterator[str]:
    """A line for each plain value, with its name: JSON's punctuation would only blur the meaning."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _texts_in(member, f"{key}: ")
    elif isinstance(value, list):
        for member in value:
            yield from _texts_in(member, name)
    elif value is not None:
        yield f"{name}{value}"


def _digest(*address: object) -> str:
    """Filters compare these, because a label may be too long for one, or be redacted."""
    return sha256(json.dumps(address).encode()).hexdigest()[:32]


def _under(namespace: tuple[str, ...]) -> dict[str, Any]:
    return {f"under.{len(namespace)}": _digest(namespace)}


def _record_at(store: ItemStore, op: GetOp | PutOp) -> Memory | None:
    return next(store.records(metadata={"address": _digest(op.namespace, op.key)}), None)


def _created_at(record: Memory) -> datetime:
    return datetime.fromisoformat(first) if (first := record.metadata.get("created_at")) else record.occurred_at


def _item_in(store: ItemStore, record: Memory) -> SearchItem | None:
    if (value := store.value_of(record)) is None:
        return None
    namespace, key = tuple(record.metadata["namespace"]), record.metadata["name"]
    score = record.score if isinstance(record, Hit) else None
    return SearchItem(namespace, key, value, _created_at(record), record.occurred_at, score)


def _get(store: ItemStore, op: GetOp) -> Item | None:
    tried = None
    while (record := _record_at(store, op)) and record.id != tried:  # a large item may be replaced as it is read
        if item := _item_in(store, record):
            times = {"created_at": item.created_at, "updated_at": item.updated_at}
            return Item(value=item.value, key=op.key, namespace=op.namespace, **times)
        tried = record.id
    return None


def _search(store: ItemStore, op: SearchOp) -> list[SearchItem]:
    """The matches of the query, best first, and then the other items, newest first and without a score."""
    under, end = _under(op.namespace_prefix), op.offset + op.limit
    query = (op.query or "").strip()[: limits.QUERY_CHARS]
    if query and not op.filter and 0 < end <= limits.PAGE_SIZE:
        hits = _hits(store, query, under, end)
        if len(hits) == end and all(hit.copies == 1 and hit.user_id for hit in hits):
            return [item for hit in hits[op.offset :] if (item := _item_in(store, hit))]
    passing = (
        (record, item)
        for record in store.records(metadata=under)
        if (item := _item_in(store, record)) and _matches(item.value, op.filter or {})
    )
    items = _ranked(store, query, list(passing)) if query else (item for _, item in passing)
    return list(islice(items, op.offset, end))


def _hits(store: ItemStore, query: str, among: dict[str, Any], limit: int) -> list[Hit]:
    return store.client.search(query=query, metadata=among | {"indexed": True}, limit=limit, **store.scope).results


def _ranked(store: ItemStore, query: str, found: Sequence[tuple[Memory, SearchItem]]) -> list[SearchItem]:
    """Scores go by text, because a search gives one hit for all the records that have the same."""
    scores: dict[str, float] = {}
    for start in range(0, len(found), limits.PAGE_SIZE):
        addresses = [record.metadata["address"] for record, _ in found[start : start + limits.PAGE_SIZE]]
        scores |= {hit.checksum: hit.score for hit in _hits(store, query, {"address": addresses}, limits.PAGE_SIZE)}
    for record, item in found:
        item.score = scores.get(record.checksum)
    return sorted((item for _, item in found), key=lambda item: (item.score is None, -(item.score or 0)))


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict) and any(name.startswith("$") for name in wanted):
        return all(_holds(value, name, operand) for name, operand in wanted.items())
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(_matches(value.get(name), one) for name, one in wanted.items())
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _holds(value: Any, name: str, operand: Any) -> bool:
    """Numbers compare as numbers, also when they are written as text. Other texts, such as dates, compare as text."""
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise ValueError(f"A filter cannot use {name}; it can use $eq, $ne, {', '.join(_ORDERINGS)}.")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):
        return isinstance(value, str) and isinstance(operand, str) and _ORDERINGS[name](value, operand)


def _namespaces(store: ItemStore, op: ListNamespacesOp) -> list[tuple[str, ...]]:
    stored = {tuple(record.metadata["namespace"]) for record in store.records(metadata=_under(()))}
    wanted = {one[: op.max_depth] for one in stored if all(_meets(one, rule) for rule in op.match_conditions or ())}
    return sorted(wanted)[op.offset : op.offset + op.limit]


def _meets(namespace: tuple[str, ...], rule: MatchCondition) -> bool:
    step = 1 if rule.match_type == "prefix" else -1
    pairs = zip(namespace[::step], rule.path[::step], strict=False)
    return len(namespace) >= len(rule.path) and all(wanted in ("*", label) for label, wanted in pairs)
