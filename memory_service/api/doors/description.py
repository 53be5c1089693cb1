"""The API description."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler

from memory_service.api import openapi
from memory_service.service.core import Service

PATHS: dict[str, Any] = {}

_text = cache(openapi.as_text)


@get("/openapi.json")
async def description() -> Response[str]:
    return Response(_text(), media_type="application/json")


@asynccontextmanager
async def open_door(service: Service) -> AsyncIterator[list[HTTPRouteHandler]]:
    yield [description]
