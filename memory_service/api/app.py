"""The HTTP application of one running service."""

from functools import cache

from litestar import Litestar, Response, get
from litestar.types import ASGIApp

from memory_service.api import archive, mcp, metrics, openapi, problems
from memory_service.api.console import console
from memory_service.api.guard import guarded
from memory_service.api.logs import traced
from memory_service.api.owner import OwnerKey
from memory_service.api.routes import route_for
from memory_service.api.shedding import Shedder
from memory_service.service import catalog
from memory_service.service.runtime.service import Service

_description = cache(openapi.as_text)


def guarded_application(service: Service, owner_key: OwnerKey | None = None) -> ASGIApp:
    app = guarded(application(service), service.keyring, owner_key)
    return traced(Shedder(app), log_requests=service.settings.json_logs)


def application(service: Service) -> Litestar:
    """A route for each operation, and those that are not one: streams, pages and other protocols."""
    handlers = [
        *(route_for(service, operation) for operation in catalog.operations()),
        *archive.routes(service),
        *mcp.routes(service),
        *metrics.routes(service),
        console,
        description,
    ]
    return Litestar(
        handlers, exception_handlers={Exception: problems.respond}, openapi_config=None, logging_config=None
    )


@get("/openapi.json")
async def description() -> Response[str]:
    return Response(_description(), media_type="application/json")
