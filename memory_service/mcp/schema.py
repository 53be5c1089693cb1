"""A tool's input schema, derived from its request.

It is flat, without references or unions, because every model's API accepts that, and short, because each session of
an agent pays for it. The server reads more spellings than it advertises.
"""

from collections.abc import Mapping
from enum import Enum
from typing import Any

import msgspec
from msgspec import inspect

from memory_service.mcp.requests import WITHHELD
from memory_service.protocol.base import Request
from memory_service.protocol.reading import main_type

Json = dict[str, Any]

_PLAIN: dict[type[inspect.Type], Json] = {
    inspect.StrType: {"type": "string"},
    inspect.UUIDType: {"type": "string"},
    inspect.DateTimeType: {"type": "string"},
    inspect.BoolType: {"type": "boolean"},
    inspect.DictType: {"type": "object"},
    inspect.AnyType: {"type": ["string", "number", "boolean", "object", "array", "null"], "items": {}},
}


def input_schema(request: type[Request], help_texts: Mapping[str, str]) -> Json:
    offered = (field for field in msgspec.structs.fields(request) if field.name not in WITHHELD)
    fields = sorted(offered, key=lambda field: not field.required)
    properties = {}
    for field in fields:
        schema = properties[field.name] = _schema(main_type(inspect.type_info(field.type)))
        if isinstance(field.default, int | Enum) and field.default:
            schema["default"] = msgspec.to_builtins(field.default)
        if field.name in help_texts:
            schema["description"] = help_texts[field.name]
    required = [field.name for field in fields if field.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(shape: inspect.Type) -> Json:
    match shape:
        case inspect.EnumType(cls=choices):
            return {"type": "string", "enum": [member.value for member in choices]}
        case inspect.LiteralType(values=choices):
            return {"type": "string", "enum": list(choices)}
        case inspect.ListType(item_type=item):
            return {"type": "array", "items": _schema(main_type(item))}
        case inspect.IntType(ge=least, le=most):
            bounds = {"minimum": least, "maximum": most}
            return {"type": "integer"} | {name: bound for name, bound in bounds.items() if bound is not None}
    return dict(_PLAIN[type(shape)])
