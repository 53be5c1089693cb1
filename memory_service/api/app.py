"""The HTTP application of one running service."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from litestar import Litestar
from litestar.types import ASGIApp, ControllerRouterHandler

from memory_service.api import problems
from memory_service.api.doors import doors
from memory_service.api.guard import guarded
from memory_service.api.logs import traced
from memory_service.api.routes import route_for
from memory_service.api.shedding import Shedder
from memory_service.service import catalog
from memory_service.service.core import Service


@asynccontextmanager
async def open_app(service: Service) -> AsyncIterator[ASGIApp]:
    async with open_routes(service) as routes:
        yield traced(Shedder(guarded(routes, service.keyring)), log_requests=service.settings.json_logs)


@asynccontextmanager
async def open_routes(service: Service) -> AsyncIterator[Litestar]:
    async with AsyncExitStack() as stack:
        handlers: list[ControllerRouterHandler] = [route_for(service, operation) for operation in catalog.operations()]
        for door in doors():
            handlers += await stack.enter_async_context(door.open_door(service))
        yield Litestar(
            handlers, exception_handlers={Exception: problems.respond}, openapi_config=None, logging_config=None
        )
