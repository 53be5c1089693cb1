"""From a capture to the record that will be stored. Every door comes through here."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from uuid import UUID

from msgspec import structs

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner
from memory_service.capture.infer import infer_kind
from memory_service.capture.tiers import tier_for
from memory_service.protocol import jsontext
from memory_service.protocol.base import Notice
from memory_service.protocol.kinds import is_noise, layer_of
from memory_service.protocol.memories import Capture, Memory, Placement, checksum_of


@dataclass(frozen=True, slots=True)
class Idempotency:
    """Hashes of a caller's key and of the cleaned capture that came with it."""

    key: bytes
    body: bytes


@dataclass(frozen=True, slots=True)
class Draft:
    """A memory that is ready to store, with what the caller asked for and should be told."""

    memory: Memory
    asked: Capture
    idempotency: Idempotency | None
    removed_tags: list[str]
    warnings: list[Notice]


def prepare(capture: Capture, *, memory_id: UUID, now: datetime, principal: str) -> Draft:
    """`principal` stands in when the capture names none."""
    cleaner = Cleaner()
    asked = _cleaned(capture, cleaner)
    kind, placement = infer_kind(asked.content, asked.kind, asked.thought_type, asked.source)
    tier = tier_for(kind, asked.tier)
    if asked.tier:
        placement = Placement(placement.basis, f"{placement.reason}; the caller chose the tier '{tier}'")
    project = names.project(asked.project)
    all_tags, removed_tags = tags.rebuild(list(asked.tags or ()), project, asked.track, asked.branch)
    memory = Memory(
        id=memory_id,
        content=asked.content,
        kind=kind,
        tier=tier,
        layer=layer_of(tier),
        noise=is_noise(kind, tier),
        placement=placement,
        project=project,
        track=asked.track,
        branch=asked.branch,
        tags=all_tags,
        agent_id=names.agent(asked.agent_id),
        principal=asked.principal or principal,
        session_id=asked.session_id,
        source=asked.source,
        thought_type=asked.thought_type,
        metadata=asked.metadata or {},
        checksum=checksum_of(asked.content),
        occurred_at=asked.occurred_at or now,
        created_at=now,
    )
    return Draft(memory, asked, _idempotency(capture.idempotency_key, asked), removed_tags, cleaner.warnings)


def _cleaned(capture: Capture, cleaner: Cleaner) -> Capture:
    """The same capture, safe to store and normalised. What was not given stays absent."""
    return structs.replace(
        capture,
        content=cleaner.content(capture.content),
        source=cleaner.optional_text("source", capture.source) if capture.source else None,
        thought_type=cleaner.optional_text("thought_type", capture.thought_type) if capture.thought_type else None,
        project=names.project(cleaner.exact("project", capture.project)),
        track=names.slug("track", cleaner.exact("track", capture.track)),
        branch=names.branch(cleaner.exact("branch", capture.branch)),
        tags=tags.read(capture.tags, cleaner) or None,
        agent_id=names.slug("agent_id", cleaner.exact("agent_id", capture.agent_id)),
        principal=names.trimmed(cleaner.exact("principal", capture.principal)),
        session_id=names.trimmed(cleaner.exact("session_id", capture.session_id)),
        metadata=cleaner.metadata(capture.metadata) or None,
        idempotency_key=None,
    )


def _idempotency(key: str | None, asked: Capture) -> Idempotency | None:
    if not key or not key.strip():
        return None
    # The body is hashed after redaction: the hash of a password would be a way to guess it.
    return Idempotency(
        sha256(key.strip().encode(errors="surrogatepass")).digest(), sha256(jsontext.encode_sorted(asked)).digest()
    )
