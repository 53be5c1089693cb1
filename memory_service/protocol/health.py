"""The state of the service."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from memory_service.protocol.base import Operation, Request, Role

ModelState = Literal["loading", "ready", "failed"]


class Nothing(Request):
    """No input."""


class Health(Struct, kw_only=True):
    """`ok` while the model is loaded and works. While `degraded`, search goes by words alone.

    Without the database the reply is 503. Once the service has keys, a caller without one is told of no pending
    records.
    """

    status: Literal["ok", "degraded"]
    pending_embeddings: Annotated[int, Meta(description="In the projects that the caller may read.")]
    pending_hidden: Annotated[int, Meta(description="Those of them that ordinary search does not show.")] = 0
    model: str
    model_state: ModelState
    engine: str
    version: str


HEALTH = Operation("health", "GET", "/health", Nothing, Health, Role.READER, "Check the service; needs no key")
