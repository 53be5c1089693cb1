"""What the API description says beyond the types: a note for each field, and an example for each route.

`replies.json` is recorded by running the examples: see tests/console/test_reference.py.
"""

import json
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from memory_service.protocol.base import Role

Json = dict[str, Any]

REPLIES = Path(__file__).with_name("replies.json")


def _table(name: str) -> Json:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def add_notes(schemas: Json, routes: Iterable[Json]) -> None:
    """To the fields of these types and the parameters of these routes, where they have none."""
    notes = _table("notes.toml")
    shapes = {one.__name__: one for one in _subtypes(Struct) if one.__module__.startswith("memory_service.protocol")}

    def add(field: Json, name: str, tables: list[str]) -> None:
        found = (notes[table][name] for table in (*tables, "any") if name in notes.get(table, ()))
        if note := field.get("description") or next(found, None):
            field["description"] = note

    for title, schema in schemas.items():
        for name, field in schema.get("properties", {}).items():
            add(field, name, [one.__name__ for one in shapes[title].__mro__])
    for route in routes:
        for parameter in route.get("parameters", ()):
            add(parameter, parameter["name"], [route["operationId"]])


def _subtypes(shape: type[object]) -> Iterator[type]:
    for subtype in shape.__subclasses__():
        yield subtype
        yield from _subtypes(subtype)


def examples(paths: Json) -> Json:
    """By the name of the route: the `steps`, of which it is the last, the `role` that they need, and its `reply`."""
    given, replies = _table("examples.toml"), json.loads(REPLIES.read_bytes())
    routes = {
        one["operationId"]: (method, path, one) for path, methods in paths.items() for method, one in methods.items()
    }

    def step(route: str | None = None, path: Json | None = None, **others: Any) -> Json:
        if route is None:
            return others
        method, template, _ = routes[route]
        return {"method": method, "path": template.format(**path or {}), **others}

    def example(name: str, needs: Iterable[str] = (), role: str = Role.READER, remark: str = "", **own: Any) -> Json:
        steps = [*(given["setup"][one] for one in needs), own | {"route": name}]
        roles = [role, *(routes[one["route"]][2]["x-role"] for one in steps if "route" in one)]
        least = max(map(Role, roles), key=list(Role).index)
        return {"steps": [step(**one) for one in steps], "role": least, "remark": remark, "reply": replies.get(name)}

    return {name: example(name, **fields) for name, fields in given["routes"].items()}
