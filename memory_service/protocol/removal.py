"""Deleting many records: first a preview, then the same request with the preview's confirmation."""

from typing import Annotated

from msgspec import Meta, Struct

from memory_service.protocol.base import Name, Operation, Role
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import Narrowing


class ForgetMatching(Narrowing, kw_only=True):
    """At least one filter. Noise and superseded records match too. Without `confirmation`, nothing is deleted."""

    include_evidence: Annotated[bool, Meta(description="Also records that a version of a fact cites.")] = False
    confirmation: Annotated[Name, Meta(description="From the preview.")] | None = None


class Removal(Struct, kw_only=True):
    """The records that would be deleted, or that were, with the newest as `examples`, and the matches that stay."""

    deleted: bool
    records: int
    by_project: dict[str, int]
    by_kind: dict[Kind, int]
    examples: list[Memory]
    spared_evidence: int
    spared_facts: int
    spared_successors: Annotated[int, Meta(description="With `tiers` cold: those that supersede a warmer record.")]
    confirmation: str | None


FORGET_MATCHING = Operation(
    "forget_matching", "POST", "/v1/forget", ForgetMatching, Removal, Role.ADMIN, "Preview, then delete what matches"
)
