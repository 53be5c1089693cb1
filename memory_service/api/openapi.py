"""The API description, derived from the operations. `make openapi` writes it to openapi/openapi.json."""

import json
from collections.abc import Iterable
from copy import deepcopy
from http import HTTPStatus
from typing import Any, get_args

import msgspec

from memory_service import __version__
from memory_service.agents.registry import AGENTS
from memory_service.api import archive, mcp, metrics, problems, reference
from memory_service.protocol.archive import Imported
from memory_service.protocol.base import Operation
from memory_service.protocol.errors import Problem
from memory_service.protocol.hooks import HOOK
from memory_service.protocol.memories import CAPTURE, CAPTURE_BATCH, CaptureBatch
from memory_service.service import catalog

Json = dict[str, Any]

_REF = "#/components/schemas/{name}"
REFUSALS = {
    str(status): {"$ref": "#/components/responses/Problem"}
    for status in (400, 401, 403, 404, 409, 410, 413, 415, 422, 429, 503)
}


def describe() -> Json:
    operations = catalog.operations()
    replies = [operation.reply for operation in operations if operation.statuses != (204,)]
    requests = [operation.request_type for operation in operations]
    _, schemas = msgspec.json.schema_components([Problem, Imported, *replies, *requests], ref_template=_REF)
    schemas[CaptureBatch.__name__]["properties"]["items"]["items"] = _ref(CAPTURE.request_type)
    others = deepcopy(archive.PATHS | mcp.PATHS | metrics.PATHS)
    reference.add_notes(schemas, _routes(others))
    paths: dict[str, Json] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _operation(operation, schemas)
    paths |= others
    examples = reference.examples(paths)
    for route in _routes(paths):
        route["x-example"] = examples.get(route["operationId"])
    return {
        "openapi": "3.1.0",
        "info": {"title": "memory-service", "version": __version__, "summary": "A memory for AI agents."},
        "security": [{}, {"key": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "responses": {
                "Problem": {"description": "A refusal", "content": _content(problems.MEDIA_TYPE, _ref(Problem))}
            },
            "schemas": _only_those_used(dict(sorted(schemas.items())), paths),
        },
    }


def _routes(paths: Json) -> list[Json]:
    return [route for methods in paths.values() for route in methods.values()]


def as_text() -> str:
    return json.dumps(describe(), indent=1, ensure_ascii=False) + "\n"


def _operation(operation: Operation[..., Any], schemas: Json) -> Json:
    request = schemas[operation.request_type.__name__]
    in_path = [name for name in request["properties"] if f"{{{name}}}" in operation.path]
    others = [name for name in request["properties"] if name not in in_path]
    described: Json = {
        "operationId": operation.name,
        "summary": operation.summary,
        "description": request["description"],
        "x-role": operation.role,
        "parameters": [*_parameters(request, in_path, "path")],
    }
    if operation.body:
        described["parameters"] += _parameters(request, [name for name in others if name != operation.body], "query")
        whole = request["properties"][operation.body]
        described["requestBody"] = {"required": True, "content": _content("application/json", whole)}
    elif not operation.takes_body:
        described["parameters"] += _parameters(request, others, "query")
    else:
        body = _without(request, in_path) if in_path else _ref(operation.request_type)
        described["requestBody"] = {"required": True, "content": _content("application/json", body)}
    if operation is HOOK:
        described["parameters"][0]["schema"] |= {"enum": list(AGENTS)}
    if operation in (CAPTURE, CAPTURE_BATCH):
        header = {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string", "maxLength": 256}}
        described["parameters"].append(header | {"description": "A repeat with this key stores nothing twice."})
    return described | {
        "responses": {str(status): _reply(operation, status) for status in operation.statuses} | REFUSALS
    }


def _reply(operation: Operation[..., Any], status: int) -> Json:
    content = (
        {}
        if status == HTTPStatus.NO_CONTENT
        else {"content": _content("application/json", _ref(_shape(operation.reply)))}
    )
    return {"description": HTTPStatus(status).phrase, **content}


def _shape(reply: type) -> type:
    """Of a reply that may be absent, the one that is there."""
    return next(iter(get_args(reply)), reply)


def _parameters(request: Json, names: Iterable[str], place: str) -> Iterable[Json]:
    for name in names:
        schema = request["properties"][name]
        # A query string has no null, and a list there may always be one string.
        options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
        described = {"description": schema["description"]} if "description" in schema else {}
        schema = options[0].get("anyOf", options)[0] if options else schema
        yield {"name": name, "in": place, "required": name in request["required"], "schema": schema} | described


def _without(schema: Json, names: list[str]) -> Json:
    return schema | {
        "properties": {name: value for name, value in schema["properties"].items() if name not in names},
        "required": [name for name in schema["required"] if name not in names],
    }


def _only_those_used(schemas: Json, paths: Json) -> Json:
    everything = json.dumps([schemas, paths, _ref(Problem)])
    return {name: schema for name, schema in schemas.items() if f'"{_REF.format(name=name)}"' in everything}


def _ref(shape: type) -> Json:
    return {"$ref": _REF.format(name=shape.__name__)}


def _content(media_type: str, schema: Json) -> Json:
    return {media_type: {"schema": schema}}


if __name__ == "__main__":
    print(as_text(), end="")
