"""What a running service holds, and how a use case is tied to its operation."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from memory_service.protocol.base import Operation
from memory_service.service.runtime.callers import Caller, Keyring
from memory_service.service.runtime.group_commit import GroupCommit
from memory_service.service.runtime.indexer import Indexer
from memory_service.service.runtime.models import Inference, Reranking
from memory_service.service.runtime.projects import Projects
from memory_service.service.runtime.recall_log import RecallLog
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
    group_commit: GroupCommit
    indexer: Indexer
    recall_log: RecallLog


UseCase = Callable[[Service, Caller, Any], Awaitable[Any]]

U = TypeVar("U", bound=UseCase)


USE_CASES: dict[Operation[..., Any], UseCase] = {}


def serves(operation: Operation[..., Any]) -> Callable[[U], U]:
    """Make a function the use case behind an operation. HTTP and MCP reach it through `catalog.call`."""

    def register(use_case: U) -> U:
        USE_CASES[operation] = use_case
        return use_case

    return register
