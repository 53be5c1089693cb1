"""Keeping JSON objects whole, each as one record of a user's.

An object is in its record's metadata. If it is too large for that, its parts are records that this one supersedes: no
search finds them, and they are deleted with it.
"""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import msgspec

from memory_service.client import Client, ServiceError
from memory_service.frameworks import parts
from memory_service.protocol import limits
from memory_service.protocol.base import Notice
from memory_service.protocol.context import OPENING_LINE
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory

log = logging.getLogger(__name__)

_PART = "Part of a large item:"


def as_json(value: object) -> dict[str, Any]:
    """As it will come back: a tuple is a list, and a time is text."""
    plain: dict[str, Any] = json.loads(json.dumps(value, default=msgspec.to_builtins, allow_nan=False))
    return plain


def content_of(text: str, label: str) -> str:
    """A record's text cannot be blank, and would be if it were nothing but recalled context."""
    text = text[: parts.TEXT_CHARS]
    return text if text.strip() and OPENING_LINE not in text else f"{text}\n{label[: limits.NAME_CHARS // 2]}".strip()


@dataclass(frozen=True)
class ItemStore:
    """The objects that one adapter, named by `owner`, keeps for one user in one project."""

    client: Client
    owner: str
    user_id: str
    project: str

    @property
    def scope(self) -> dict[str, Any]:
        return {"user_id": self.user_id, "project": self.project, "agent_id": self.owner}

    def put(self, value: dict[str, Any], content: str, metadata: dict[str, Any], **fields: Any) -> Memory:
        """The record comes last, so that a reader finds all of the object or none of it."""
        stored: list[Memory] = []
        try:
            if parts.fits(value):
                metadata = metadata | {"value": value}
            else:
                name = uuid4().hex
                for part in parts.cut(value):
                    stored.append(self._put_part(name, part, stored, fields.get("session_id")))
                metadata = metadata | {"parts": {"name": name, "count": len(stored)}}
            return self._store(content, stored, metadata=metadata, **fields)
        except ServiceError:
            if stored:
                self.remove(stored[-1])
            raise

    def _put_part(self, name: str, part: parts.Part, before: Sequence[Memory], session_id: str | None) -> Memory:
        metadata = {"part_of": name, "position": len(before), "depth": part.depth}
        content = f"{_PART}\n{part.more}" if part.is_prose else _PART
        metadata |= {} if part.is_prose else {"more": part.more}
        return self._store(content, before, kind=Kind.EXECUTION_FACT, metadata=metadata, session_id=session_id)

    def _store(self, content: str, before: Sequence[Memory], **fields: Any) -> Memory:
        supersedes = before[-1].id if before else None
        receipt = self.client.observe(content, supersedes=supersedes, **fields, **self.scope)
        self._tell(receipt.warnings)
        return receipt.memory

    def _tell(self, warnings: Sequence[Notice]) -> None:
        for warning in warnings:
            if warning.code != "context_removed":  # from the text that is searched, not from the object
                log.warning("An item of %s was changed as it was stored. %s", self.owner, warning.message)

    def records(self, page: int = limits.PAGE_SIZE, **filters: Any) -> Iterator[Memory]:
        """Newest first, and without the shared ones, which someone else may have written."""
        cursor = None
        while True:
            found = self.client.recent(include_noise=True, limit=page, cursor=cursor, **filters, **self.scope)
            yield from (one for one in found.results if one.user_id)
            if (cursor := found.next_cursor) is None:
                return

    def value_of(self, record: Memory) -> dict[str, Any] | None:
        """`None` if the record holds no object, or if it has been deleted meanwhile."""
        if "parts" not in record.metadata:
            return record.metadata.get("value")
        wanted = record.metadata["parts"]
        found = list(self.records(metadata={"part_of": wanted["name"]}, include_superseded=True))
        with suppress(_Gone):
            if len(found) == wanted["count"]:
                return parts.joined(map(self._part_in, sorted(found, key=lambda one: one.metadata["position"])))
        return None

    def _part_in(self, record: Memory) -> parts.Part:
        if "more" in record.metadata:
            return parts.Part(record.metadata["depth"], record.metadata["more"])
        try:
            whole = self.client.get(record.id, user_id=self.user_id) if record.content_truncated else record
        except ServiceError as refusal:
            raise _Gone if refusal.code == "memory_not_found" else refusal from None
        return parts.Part(record.metadata["depth"], whole.content.partition("\n")[2])

    def remove(self, record: Memory) -> bool:
        """Whether it was still there."""
        try:
            self.client.forget(record.id, earlier_versions=True, user_id=self.user_id)
        except ServiceError as refusal:
            if refusal.code != "memory_not_found":
                raise
            return False
        return True


class _Gone(Exception):
    """A part was deleted between being listed and being read."""
