"""Routes that are not a plain operation, such as streams, pages and other protocols. Each module here is one `Door`."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Protocol, cast

from litestar.types import ControllerRouterHandler

from memory_service.service.core import Service


class Door(Protocol):
    PATHS: dict[str, Any]
    """What the door adds to the `paths` of the API description."""

    def open_door(self, service: Service) -> AbstractAsyncContextManager[Sequence[ControllerRouterHandler]]:
        """Its handlers, for as long as the application runs."""


def doors() -> list[Door]:
    return [cast(Door, import_module(module.name)) for module in iter_modules(__path__, f"{__name__}.")]
