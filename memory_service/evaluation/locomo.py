"""LoCoMo's own file (Maharana et al., 2024): a project for each conversation, and a record for each turn."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec import Struct

from memory_service.evaluation.sets import BadSet, Collection, Question
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture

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


class _Asked(Struct):
    question: str
    category: int
    evidence: list[str] = []


class _Sample(Struct):
    sample_id: str
    conversation: dict[str, Any]
    qa: list[_Asked]


def collections(document: object) -> list[Collection]:
    return [
        Collection(sample.sample_id, dict(_records(sample)), list(_questions(sample)))
        for sample in msgspec.convert(document, list[_Sample])
    ]


def _records(sample: _Sample) -> Iterator[tuple[str, Capture]]:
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


def _questions(sample: _Sample) -> Iterator[Question]:
    for asked in sample.qa:
        evidence = {f"D{int(session)}:{int(turn)}" for session, turn in _TURN_ID.findall(" ".join(asked.evidence))}
        if evidence and asked.category in _ANSWERABLE:
            yield Question(asked.question, frozenset(evidence))
