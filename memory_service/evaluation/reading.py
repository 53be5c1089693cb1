"""Reading a retrieval set from a file, in the plain format or in LoCoMo's."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from memory_service.evaluation import locomo
from memory_service.evaluation.sets import BadSet, Collection, Question, RetrievalSet
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture
from memory_service.protocol.reading import read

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
            name, collections = path.stem, locomo.collections(document)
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
