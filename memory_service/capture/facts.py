"""The capture pipeline's rules, applied to a fact."""

from typing import Any
from uuid import UUID

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner, refuse_secrets, repair
from memory_service.capture.redact import MARK, redact, redact_json
from memory_service.protocol import jsontext, limits
from memory_service.protocol.errors import invalid
from memory_service.protocol.facts import Fact
from memory_service.protocol.kinds import Basis, Kind, Layer, Tier
from memory_service.protocol.memories import Memory, Placement, checksum_of


def key_of(text: str) -> str:
    key = names.trimmed(repair(text))
    if key is None:
        raise invalid("key", "is blank; name the fact, as in api.port")
    return key


def exact_value(key: str, value: Any, cleaner: Cleaner) -> Any:
    """A value comes back as it was sent, so one that holds a secret, or that its key calls one, is refused."""
    value = cleaner.json("value", value, limits.FACT_VALUE_BYTES)
    refuse_secrets("value", redacted_value(key, value)[1])
    return value


def redacted_value(key: str, value: Any) -> tuple[Any, list[str]]:
    """The value without its secrets, and their types."""
    pair, secrets = redact_json({key: value})
    assert isinstance(pair, dict)
    (value,) = pair.values()
    if stated := redact(_statement(key, value))[1]:
        return f"{MARK}{stated[0]}]", secrets or stated
    return value, secrets


def same_value(one: Any, other: Any) -> bool:
    return jsontext.encode_sorted(one) == jsontext.encode_sorted(other)


def record_content(key: str, value: Any, note: str | None) -> str:
    return _statement(key, value) + (f"\n{note}" if note else "")


def record_of(fact: Fact, memory_id: UUID) -> Memory:
    """The record through which a fact's current value appears in search and recent."""
    content = record_content(fact.key, fact.value, fact.note)
    return Memory(
        id=memory_id,
        content=content,
        kind=Kind.EXECUTION_FACT,
        tier=Tier.WARM,
        layer=Layer.WORKING,
        noise=False,
        placement=Placement(Basis.EXPLICIT, "it is the current value of a fact"),
        project=fact.project,
        track=None,
        branch=None,
        tags=tags.rebuild([], fact.project, None, None)[0],
        agent_id=fact.agent_id,
        principal=fact.principal,
        user_id=fact.user_id,
        session_id=None,
        source=fact.source,
        thought_type=None,
        metadata={},
        checksum=checksum_of(content),
        fact_key=fact.key,
        occurred_at=fact.valid_from,
        created_at=fact.valid_from,
    )


def _statement(key: str, value: Any) -> str:
    return f"{key} = {value if isinstance(value, str) else jsontext.encode(value).decode()}"
