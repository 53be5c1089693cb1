"""What a running service holds, and how a use case is tied to its operation."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from memory_service.protocol.base import Operation
from memory_service.service.caller import Caller
from memory_service.service.indexer import Indexer
from memory_service.service.inference import Inference
from memory_service.service.keyring import Keyring
from memory_service.service.projects import Projects
from memory_service.service.recall_log import RecallLog
from memory_service.service.reranking import Reranking
from memory_service.service.writer import Writer
from memory_service.settings import Settings
from memory_service.store.database import Database


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    keyring: Keyring
    projects: Projects
    inference: Inference
    reranking: Reranking
    writer: Writer
    indexer: Indexer
    recall_log: RecallLog


UseCase = Callable[[Service, Caller, Any], Awaitable[Any]]
U = TypeVar("U", bound=UseCase)

USE_CASES: dict[Operation[..., Any], UseCase] = {}


def serves(operation: Operation[..., Any]) -> Callable[[U], U]:
    """Make a function the use case behind an operation. Doors reach it through `catalog.call`."""

    def register(use_case: U) -> U:
        USE_CASES[operation] = use_case
        return use_case

    return register
