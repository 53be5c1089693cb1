"""The methods of the clients."""

from collections.abc import Iterator

from memory_service.api.openapi import describe
from memory_service.client import Client
from memory_service.reference.markdown import anchor, table

_OPENING = """# Client methods

A method takes the fields of its route as arguments, and returns the route's reply. [The clients](../client.md) has
examples."""


def blocks() -> Iterator[str]:
    yield _OPENING
    yield table(("Python", "TypeScript", "Route", "Purpose"), sorted(_rows()))


def _rows() -> Iterator[tuple[str, ...]]:
    for path, methods in describe()["paths"].items():
        for method, operation in methods.items():
            name, route = operation["operationId"], f"{method.upper()} {path}"
            first, *rest = name.split("_")
            camel = first + "".join(map(str.title, rest))
            for python in (name, f"{name}_"):  # `import` is a keyword
                if hasattr(Client, python):
                    yield f"`{python}`", f"`{camel}`", f"[`{route}`](http.md{anchor(route)})", operation["summary"]
