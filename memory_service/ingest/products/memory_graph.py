"""The reference MCP memory server: its file of entities and relations, and what its tool `read_graph` returns."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from memory_service.ingest.products.reader import Brought, Entry, Product, checked


class _Entity(Struct, rename="camel"):
    name: str
    entity_type: str
    observations: list[str] = []


class _Relation(Struct, rename="camel"):
    start: str = field(name="from")
    to: str
    relation_type: str


def _is_of_a_graph(value: object) -> bool:
    marks = {"name", "entityType", "observations"}, {"from", "to", "relationType"}
    return isinstance(value, dict) and any(mark <= value.keys() for mark in marks)


def _entries_in(value: Entry) -> list[Any] | None:
    match value:
        case {"entities": list(entities), "relations": list(relations)} if any(map(_is_of_a_graph, entities)):
            return [*entities, *relations]
    return [value] if _is_of_a_graph(value) else None


def _records_of(entry: Entry) -> Iterator[Brought]:
    """Each observation is a record that names its entity, so one that is added later changes no other."""
    if "relationType" in entry or entry.get("type") == "relation":
        relation = checked(entry, _Relation)
        text = f"{relation.start} {relation.relation_type.replace('_', ' ')} {relation.to}"
        yield _record(text, entity=relation.start, relation=relation.relation_type, to=relation.to)
        return
    entity = checked(entry, _Entity)
    subject = f"{entity.name} ({entity.entity_type})"
    for text in [f"{subject}: {one}" for one in entity.observations if one.strip()] or [subject]:
        yield _record(text, entity=entity.name, entity_type=entity.entity_type)


def _record(text: str, **metadata: str) -> Brought:
    return Brought({"content": text, "thought_type": "reference", "metadata": metadata})


PRODUCT = Product("the MCP memory server", "mcp-server-memory", _entries_in, _records_of)
