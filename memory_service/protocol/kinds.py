"""What a record is for, how long it matters, and what counts as noise."""

import re
from enum import StrEnum
from typing import Self

from memory_service.protocol.limits import NAME_CHARS


class Choice(StrEnum):
    """An enumeration that is read in any case, with `-`, `_` or a space between words."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        spelled = re.sub(r"[\s_-]+", "_", str(value).strip()[:NAME_CHARS].lower())
        return next((member for member in cls if member.value == spelled), None)


class Kind(Choice):
    """What a record is for."""

    DURABLE_MEMORY = "durable_memory"
    EXECUTION_FACT = "execution_fact"
    DISPATCH_SUMMARY = "dispatch_summary"
    USER_PROMPT = "user_prompt"
    HOOK_EVENT = "hook_event"


class Tier(Choice):
    """How long a record is expected to matter."""

    DURABLE = "durable"
    WARM = "warm"
    COLD = "cold"


class Layer(Choice):
    """`long_term` for the durable tier, else `working`."""

    LONG_TERM = "long_term"
    WORKING = "working"


class Basis(Choice):
    """What decided a placement."""

    EXPLICIT = "explicit"
    THOUGHT_TYPE = "thought_type"
    SOURCE = "source"
    CONTENT = "content"
    DEFAULT = "default"
    CORRECTION = "correction"
    OUTCOMES = "outcomes"


NOISE_KINDS = frozenset({Kind.USER_PROMPT, Kind.HOOK_EVENT})


def is_noise(kind: Kind, tier: Tier) -> bool:
    return kind in NOISE_KINDS and tier is Tier.COLD


def layer_of(tier: Tier) -> Layer:
    return Layer.LONG_TERM if tier is Tier.DURABLE else Layer.WORKING
