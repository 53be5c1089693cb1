"""The state of the service."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from memory_service.protocol.base import Operation, Request, Role

ModelState = Literal["loading", "ready", "failed"]


class Nothing(Request):
    """No input."""


class Health(Struct, kw_only=True):
    """`ok` once the model is loaded. While `degraded`, search goes by words alone."""

    status: Literal["ok", "degraded"]
    pending_embeddings: Annotated[int, Meta(description="In the projects that the caller may read.")]
    model: str
    model_state: ModelState
    engine: str
    version: str


HEALTH = Operation("health", "GET", "/health", Nothing, Health, Role.READER, "Check the service; needs no key")
