"""From a capture to the record that will be stored. HTTP, MCP, hooks and ingest all come through here."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from uuid import UUID

from msgspec import UNSET, structs

from memory_service.capture import names, tags, times
from memory_service.capture.clean import Cleaner
from memory_service.capture.content import Meaning
from memory_service.capture.infer import infer_kind
from memory_service.capture.ownership import is_personal
from memory_service.capture.tiers import tier_for
from memory_service.protocol import jsontext
from memory_service.protocol.base import Notice
from memory_service.protocol.errors import invalid
from memory_service.protocol.hooks import Observation
from memory_service.protocol.kinds import is_noise, layer_of
from memory_service.protocol.memories import EVERY_PROJECT, OWNER, Capture, Memory, Placement, checksum_of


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


def prepare(
    capture: Capture,
    *,
    memory_id: UUID,
    now: datetime,
    principal: str,
    user: str | None = None,
    meaning: Meaning | None = None,
) -> Draft:
    """`principal` stands in when the capture names none. `user` gets the record if it is a personal one."""
    cleaner = Cleaner()
    asked = _cleaned(capture, cleaner)
    kind, placement = infer_kind(asked.content, asked.kind, asked.thought_type, asked.source, meaning)
    tier = tier_for(kind, asked.tier)
    if asked.tier:
        placement = Placement(placement.basis, f"{placement.reason}; the caller chose the tier '{tier}'")
    project = EVERY_PROJECT if asked.all_projects else names.project(asked.project)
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
        expires_at=asked.expires_at,
    )
    memory.user_id = _user_of(memory, asked, user)
    if times.is_misdated(memory):
        memory = times.dated_at_capture(memory)
        cleaner.warnings.append(times.IN_THE_FUTURE)
    return Draft(
        memory, asked, _idempotency(capture.idempotency_key, asked, memory.user_id), removed_tags, cleaner.warnings
    )


def _user_of(memory: Memory, asked: Capture, user: str | None) -> str | None:
    if asked.shared and asked.user_id:
        raise invalid("shared", "contradicts `user_id`; give one of them")
    is_own = asked.user_id or asked.shared is False or (asked.shared is None and is_personal(memory))
    owner = (asked.user_id or user) if is_own else None
    if memory.project == EVERY_PROJECT and (memory.thought_type or "").lower() != "preference":
        raise invalid("all_projects", "is for preferences; set `thought_type` to preference")
    if owner is None and (asked.shared is False or memory.project == EVERY_PROJECT):
        raise invalid("user_id", "is required for a record that is not shared", "missing_field")
    return owner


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
        user_id=names.trimmed(capture.user_id),
    )


def _idempotency(key: str | None, asked: Capture, user: str | None) -> Idempotency | None:
    if not key or not key.strip():
        return None
    if isinstance(asked, Observation):
        asked = structs.replace(asked, if_forgotten=UNSET)
    # The body is hashed after redaction: the hash of a password would be a way to guess it.
    return Idempotency(key_hash(key, user), sha256(jsontext.encode_sorted(asked)).digest())


def key_hash(key: str, user: str | None) -> bytes:
    """Each user has keys of their own. Those of the service's owner and of shared records are one set."""
    whose = "" if user in (None, OWNER) else f"{user}\0"
    return sha256((whose + key.strip()).encode(errors="surrogatepass")).digest()
