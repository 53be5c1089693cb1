"""Tables, and JSON Schema as Markdown."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

Json = dict[str, Any]

_BOUNDS = {
    "minimum": "from {:,}",
    "maximum": "up to {:,}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} items",
}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    lines = [_row(row) for row in rows]
    return "\n".join([_row(headings), "|---" * len(headings) + "|", *lines]) if lines else ""


def anchor(heading: str) -> str:
    return "#" + re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def fields(schema: Json, heading: str = "Field", page: str = "") -> str:
    """Named types link to their sections on `page`."""
    required = schema.get("required", ())
    rows = (
        (f"`{name}`" + " (required)" * (name in required), type_of(field, page), _default(field), _description(field))
        for name, field in schema.get("properties", {}).items()
    )
    return table((heading, "Type", "Default", "Meaning"), rows)


def section(name: str, schema: Json) -> Iterator[str]:
    yield f"### {name}"
    yield schema.get("description", "")
    yield f"One of {type_of(schema)}." if "enum" in schema else fields(schema)


def type_of(schema: Json, page: str = "") -> str:
    match schema:
        case {"$ref": reference}:
            name = reference.rpartition("/")[2]
            return f"[{name}]({page}{anchor(name)})"
        case {"anyOf": options}:
            return " or ".join(type_of(option, page) for option in options)
        case {"enum": values}:
            return ", ".join(f"`{value}`" for value in values)
        case {"type": "array", "items": items}:
            return f"list{_bounds(schema)} of {type_of(items, page)}"
        case {"type": str(plain)}:
            return f"{schema.get('format', plain)}{_bounds(schema)}"
    return "any JSON"


def _bounds(schema: Json) -> str:
    bounds = ", ".join(text.format(schema[bound]) for bound, text in _BOUNDS.items() if bound in schema)
    return f" ({bounds})" if bounds else ""


def _default(field: Json) -> str:
    return "" if field.get("default") is None else f"`{json.dumps(field['default'])}`"


def _description(field: Json) -> str:
    """A field's own, or else that of its type."""
    return next((one["description"] for one in (field, *field.get("anyOf", ())) if "description" in one), "")


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"
