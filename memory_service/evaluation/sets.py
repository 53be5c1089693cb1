"""A retrieval set, in the plain format or in LoCoMo's: records to store, and questions that they answer.

A record may also have `kind`, `tier`, `source`, `thought_type`, `session_id` and `occurred_at`. Of LoCoMo's own
file, each conversation becomes a project and each turn a record, and the questions of categories 1 to 4 that name
evidence are asked.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from memory_service.protocol.errors import ServiceError, SetupError
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture
from memory_service.protocol.reading import read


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


_CAPTURE_FIELDS = {"content", "kind", "tier", "source", "thought_type", "session_id", "occurred_at"}
_PLACING_FIELDS = {"kind", "source", "thought_type"}


class _Asked(Struct):
    query: str
    evidence: list[str | int]


class _Plain(Struct):
    records: list[dict[str, Any]]
    questions: list[_Asked]
    name: str | None = None


def read_set(path: Path) -> RetrievalSet:
    try:
        data = path.read_bytes()
        document = json.loads(data)  # of bytes, it reads UTF-8, -16 and -32, with or without a byte-order mark
        if isinstance(document, list):
            name, collections = path.stem, _locomo_collections(document)
        else:
            plain = msgspec.convert(document, _Plain)
            name = plain.name or path.stem
            collections = [_collection(name, plain)]
        if not any(collection.questions for collection in collections):
            raise BadSet("it has no questions")
    except OSError as error:
        raise BadSet(f"{path}: {error.strerror}.") from None
    except UnicodeError as error:
        raise BadSet(f"{path} is not Unicode text ({error}). Save it as UTF-8.") from None
    except msgspec.ValidationError as error:
        raise BadSet(f"{path} is not a retrieval set: {error}. `memory-service eval --help` shows one.") from None
    except (ValueError, RecursionError) as error:
        raise BadSet(f"{path} is not JSON: {error}.") from None
    except BadSet as error:
        raise BadSet(f"{path}: {str(error).rstrip('.')}.") from None
    return RetrievalSet(name, path.name, sha256(data).hexdigest(), collections, _unknown_evidence(collections))


def _collection(name: str, plain: _Plain) -> Collection:
    records: dict[str, Capture] = {}
    for position, record in enumerate(plain.records):
        key = record.get("id")
        if not isinstance(key, str | int) or str(key) in records:
            raise BadSet(f"records[{position}] needs an `id` of its own, a string or a whole number")
        fields = {field: value for field, value in record.items() if field in _CAPTURE_FIELDS and value is not None}
        if not fields.keys() & _PLACING_FIELDS:
            fields["kind"] = Kind.DURABLE_MEMORY.value
        try:
            records[str(key)] = read(Capture, fields)
        except ServiceError as error:
            raise BadSet(f"records[{position}]: {error.detail}") from None
    questions = [Question(asked.query, frozenset(map(str, asked.evidence))) for asked in plain.questions]
    return Collection(name, records, questions)


def _unknown_evidence(collections: list[Collection]) -> list[str]:
    unknown = [
        key for one in collections for question in one.questions for key in sorted(question.evidence - {*one.records})
    ]
    return [f"Evidence that names no record counts as not found: {', '.join(unknown[:5])}."] if unknown else []


_SESSION = re.compile(r"session_\d+")
_TURN_ID = re.compile(r"D:?(\d+):(\d+)")  # some labels hold several ids, or a slip such as `D:11:26`
_TIME = "%I:%M %p on %d %B, %Y"
_BETWEEN_TURNS = timedelta(seconds=30)
_ANSWERABLE = range(1, 5)  # category 5 asks about what was never said


class _Turn(Struct):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class _LocomoQuestion(Struct):
    question: str
    category: int
    evidence: list[str] = []


class _Sample(Struct):
    sample_id: str
    conversation: dict[str, Any]
    qa: list[_LocomoQuestion]


def _locomo_collections(document: object) -> list[Collection]:
    """LoCoMo's own file (Maharana et al., 2024): a project for each conversation, and a record for each turn."""
    return [
        Collection(sample.sample_id, dict(_locomo_records(sample)), list(_locomo_questions(sample)))
        for sample in msgspec.convert(document, list[_Sample])
    ]


def _locomo_records(sample: _Sample) -> Iterator[tuple[str, Capture]]:
    for session in filter(_SESSION.fullmatch, sample.conversation):
        try:
            turns = msgspec.convert(sample.conversation[session], list[_Turn])
            began = datetime.strptime(str(sample.conversation.get(f"{session}_date_time")), _TIME).replace(tzinfo=UTC)
        except ValueError as error:
            raise BadSet(f"{session} of {sample.sample_id}: {error}") from None
        for position, turn in enumerate(turns):
            photo = f" [photo: {turn.blip_caption}]" if turn.blip_caption else ""
            when = began + position * _BETWEEN_TURNS
            content = f"{turn.speaker}: {turn.text}{photo}"
            yield turn.dia_id, Capture(content, Kind.DURABLE_MEMORY, session_id=session, occurred_at=when)


def _locomo_questions(sample: _Sample) -> Iterator[Question]:
    for asked in sample.qa:
        evidence = {f"D{int(session)}:{int(turn)}" for session, turn in _TURN_ID.findall(" ".join(asked.evidence))}
        if evidence and asked.category in _ANSWERABLE:
            yield Question(asked.question, frozenset(evidence))
