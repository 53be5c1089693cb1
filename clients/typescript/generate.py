"""Prints src/api.ts, from openapi/openapi.json. `make openapi` runs it, so it needs neither Node.js nor a network."""

import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DESCRIPTION = Path(__file__).parents[2] / "openapi" / "openapi.json"
NOT_PLAIN_JSON = ("export", "import", "mcp", "metrics")
SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}

HEAD = """// Written by `make openapi`, from the API's description. Do not edit.

import type { CallOptions, Route } from "./exchange.js";
"""
METHODS = """/** A method for each route. */
export abstract class Methods {
  protected abstract call<Reply>(route: Route, input: object, options?: CallOptions): Promise<Reply>;
"""


def type_of(schema: Json) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"anyOf": options}:
            return " | ".join(dict.fromkeys(map(type_of, options)))
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"type": "array", **rest} if "prefixItems" not in rest:
            item = type_of(schema.get("items", {}))
            return f"({item})[]" if " | " in item else f"{item}[]"
        case {"type": "array", "prefixItems": items}:
            return f"[{', '.join(map(type_of, items))}]"
        case {"type": "object", "properties": _}:
            return "{\n" + textwrap.indent("".join(members(schema)), "  ") + "}"
        case {"type": "object"}:
            values = schema.get("additionalProperties")
            return f"{{ [name: string]: {type_of(values) if isinstance(values, dict) else 'unknown'} }}"
        case {"type": name}:
            return SCALARS[name]
    if unknown := schema.keys() - {"title", "description", "default"}:
        raise ValueError(f"No TypeScript type is known for {', '.join(sorted(unknown))}.")
    return "unknown"


def members(schema: Json) -> Iterator[str]:
    for name, field in schema["properties"].items():
        yield comment(field.get("description") or field.get("anyOf", [{}])[0].get("description"))
        key = name if name.isidentifier() else json.dumps(name)
        yield f"{key}{'' if name in schema.get('required', ()) else '?'}: {type_of(field)};\n"


def comment(text: str | None) -> str:
    return f"/** {' '.join(text.split()).replace('*/', '* /')} */\n" if text else ""


def input_of(operation: Json, schemas: Json) -> tuple[Json, bool]:
    """A method takes one object, with the fields of path, query and body. A body without fields is its `payload`."""
    parameters = [one for one in operation["parameters"] if one["in"] != "header"]
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    shape = schemas[type_of(body)] if "$ref" in body else body
    if is_payload := bool(body) and "properties" not in shape:
        shape = {"properties": {"payload": body}, "required": ["payload"]}
    properties = {one["name"]: one["schema"] for one in parameters} | shape.get("properties", {})
    required = [one["name"] for one in parameters if one["required"]] + shape.get("required", [])
    whole = {"type": "object", "properties": properties, "required": required}
    return whole | (body if "$ref" in body and not parameters else {}), is_payload


def reply_of(operation: Json) -> str:
    successes = [reply for status, reply in operation["responses"].items() if status.startswith("2")]
    types = [type_of(one["content"]["application/json"]["schema"]) if "content" in one else "null" for one in successes]
    return " | ".join(dict.fromkeys(types))


def method_of(path: str, verb: str, operation: Json, schemas: Json) -> tuple[str, str]:
    """The type of its input, and the method."""
    name = re.sub("_(.)", lambda found: found[1].upper(), operation["operationId"])
    input_name, (shape, is_payload) = f"{name[0].upper()}{name[1:]}Input", input_of(operation, schemas)
    route = {"name": name, "method": verb.upper(), "path": path, "role": operation["x-role"]}
    if "requestBody" in operation:
        route["body"] = "payload" if is_payload else "fields"
    fields = ", ".join(f"{key}: {json.dumps(value)}" for key, value in route.items())
    default = "" if shape["required"] else " = {}"
    method = (
        f"{comment(operation['summary'] + '.')}"
        f"{name}(input: {input_name}{default}, options?: CallOptions): Promise<{reply_of(operation)}> {{\n"
        f"  return this.call({{ {fields} }}, input, options);\n}}\n"
    )
    return declared(input_name, shape | {"description": operation["description"]}), textwrap.indent(method, "  ")


def declared(name: str, schema: Json) -> str:
    return f"{comment(schema.get('description'))}export type {name} = {type_of(schema)};\n"


def as_text(description: Json) -> str:
    schemas = description["components"]["schemas"]
    operations = [
        method_of(path, verb, operation, schemas)
        for path, verbs in description["paths"].items()
        for verb, operation in verbs.items()
        if operation["operationId"] not in NOT_PLAIN_JSON
    ]
    inputs, methods = zip(*operations, strict=True)
    return "\n".join([HEAD, *map(declared, schemas, schemas.values()), *inputs, METHODS, *methods]) + "}\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(as_text(json.loads(DESCRIPTION.read_bytes())).encode())
