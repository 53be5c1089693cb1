"""A retrieval set: records to store, and questions with the records that answer them."""

from dataclasses import dataclass, field

from msgspec import Struct

from memory_service.protocol.errors import SetupError
from memory_service.protocol.memories import Capture


class BadSet(SetupError):
    """A file cannot be scored. The message names the place and the cause."""


class Question(Struct, frozen=True):
    """With no evidence, the right answer is no result."""

    query: str
    evidence: frozenset[str]


@dataclass(frozen=True)
class Collection:
    """What is stored in one project, by the ids that the file gives, and asked of it."""

    name: str
    records: dict[str, Capture]
    questions: list[Question]


@dataclass(frozen=True)
class RetrievalSet:
    name: str
    file: str
    sha256: str
    collections: list[Collection]
    notes: list[str] = field(default_factory=list)
