"""Every operation that the service offers, and the one function through which HTTP and MCP call it."""

import time
from importlib import import_module
from pkgutil import walk_packages
from typing import Any, TypeVar

import memory_service.service
from memory_service.protocol.base import Operation, Request
from memory_service.protocol.errors import ServiceError
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import USE_CASES, Service

R = TypeVar("R")

# Importing a module registers the use cases that it marks with `@serves`.
for _module in walk_packages(memory_service.service.__path__, f"{memory_service.service.__name__}."):
    import_module(_module.name)


def operations() -> list[Operation[..., Any]]:
    return sorted(USE_CASES, key=lambda operation: (operation.path, operation.method))


async def call(service: Service, caller: Caller, operation: Operation[..., R], request: Request) -> R:
    caller.require(operation.role)
    caller = caller.asking(request)
    started = time.perf_counter()
    try:
        reply: R = await USE_CASES[operation](service, caller, request)
    except ServiceError as refusal:
        if refusal.code == "fact_not_found":  # a lookup that missed was still a recall
            service.recall_log.observe(caller, request, None, time.perf_counter() - started)
        raise
    service.recall_log.observe(caller, request, reply, time.perf_counter() - started)
    return reply
