"""The routes and their fields, from the OpenAPI description."""

from collections.abc import Iterator

from memory_service.api.openapi import describe
from memory_service.protocol import limits
from memory_service.reference.markdown import Json, anchor, fields, section, table, type_of

_OPENING = """# HTTP routes and fields

[The HTTP API](../api.md) explains what all routes have in common. Any route may refuse a call with a
[Problem](#problem). The same description is in [openapi.json](../../openapi/openapi.json)."""

_LIMITS = {
    "A request's body": f"{limits.BODY_BYTES // limits.MIB} MiB",
    "A record's content": f"{limits.CONTENT_BYTES // limits.MIB} MiB",
    "Metadata": f"{limits.METADATA_BYTES // limits.KIB} KiB, {limits.JSON_DEPTH} levels deep",
    "The tags of a record": f"{limits.TAGS}",
    "A list of tags, kinds or tiers as it is sent, with its repeats": f"{limits.LIST_ITEMS} items",
    "A fact's value": f"{limits.FACT_VALUE_BYTES // limits.KIB} KiB",
}


def blocks() -> Iterator[str]:
    description = describe()
    schemas = description["components"]["schemas"]
    routes = {
        f"{method.upper()} {path}": operation
        for path, methods in sorted(description["paths"].items())
        for method, operation in methods.items()
    }
    yield _OPENING
    yield table(
        ("Route", "Role", "Purpose"),
        ((f"[`{name}`]({anchor(name)})", route["x-role"], route["summary"]) for name, route in routes.items()),
    )
    yield "## Limits\n\nInput over a limit is refused whole. The other limits stand beside their fields."
    yield table(("Input", "Limit"), _LIMITS.items())
    yield "## Routes"
    for name, route in routes.items():
        yield from _route(name, route)
    yield "## Types"
    for name, schema in schemas.items():
        yield from section(name, schema)


def _route(name: str, route: Json) -> Iterator[str]:
    yield f"### {name}\n\n{route['summary']}."
    body = _schema_in(route.get("requestBody", {}))
    if "$ref" in body:  # the type's section has the route's description too
        yield f"The body is a {type_of(body)}."
    else:
        yield route["description"]
        yield fields(body, "Field of the body")
    for place in ("path", "query", "header"):
        given = [parameter for parameter in route.get("parameters", ()) if parameter["in"] == place]
        properties = {one["name"]: one["schema"] | one for one in given}
        required = [one["name"] for one in given if one.get("required")]
        yield fields({"properties": properties, "required": required}, f"In the {place}")
    for status, reply in route["responses"].items():
        if status.startswith("2"):
            shape = _schema_in(reply)
            yield f"Reply {status}: {type_of(shape)}." if shape else f"Reply {status} has no body."
            yield fields(shape)


def _schema_in(message: Json) -> Json:
    return next((content["schema"] for content in message.get("content", {}).values()), {})
