"""Changing a stored record under the same rules as capture."""

from datetime import datetime

from msgspec import UNSET, structs

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner
from memory_service.capture.pipeline import Draft
from memory_service.capture.tiers import tier_for
from memory_service.protocol import jsontext
from memory_service.protocol.base import Notice
from memory_service.protocol.kinds import Basis, Kind, Tier, is_noise, layer_of
from memory_service.protocol.memories import Correction, Edit, EditedField, Memory, Placement, checksum_of

_KEPT_FROM_THE_FIRST = ("session_id", "source", "thought_type", "metadata", "occurred_at")


def placed(memory: Memory, kind: Kind, tier: Tier, placement: Placement) -> Memory:
    return structs.replace(
        memory, kind=kind, tier=tier, layer=layer_of(tier), noise=is_noise(kind, tier), placement=placement
    )


def correct(
    memory: Memory, change: Correction, cleaner: Cleaner, *, tier_chosen: bool, by: str
) -> tuple[Memory, list[str]]:
    """The corrected memory, and the passed tags that were dropped."""
    kind = change.kind or memory.kind
    tier = change.tier or (memory.tier if tier_chosen or kind is memory.kind else tier_for(kind, None))
    if (kind, tier) != (memory.kind, memory.tier):
        reason = f"{by} moved it from {memory.kind} ({memory.tier}) to {kind} ({tier})"
        memory = placed(memory, kind, tier, Placement(Basis.CORRECTION, reason))
    track = memory.track if change.track is UNSET else names.slug("track", cleaner.exact("track", change.track))
    branch = memory.branch if change.branch is UNSET else names.branch(cleaner.exact("branch", change.branch))
    own_tags = [tag for tag in memory.tags if not tags.is_canonical(tag)]
    given = own_tags if change.tags is UNSET else tags.read(change.tags, cleaner)
    all_tags, removed = tags.rebuild(given, memory.project, track, branch)
    metadata = memory.metadata if change.metadata is UNSET else cleaner.metadata(change.metadata)
    expires_at = memory.expires_at if change.expires_at is UNSET else change.expires_at
    return structs.replace(
        memory, track=track, branch=branch, tags=all_tags, metadata=metadata, expires_at=expires_at
    ), removed


def revision_of(memory: Memory) -> str:
    """A digest of all that a correction can change."""
    changeable = memory.kind, memory.tier, memory.tags, memory.metadata, memory.expires_at, memory.superseded_by
    return checksum_of(memory.checksum + jsontext.encode(changeable).decode())[:16]


def edits_between(before: Memory, after: Memory, by: str, at: datetime) -> list[Edit]:
    """A text is not copied into its edit, so that forgetting a version leaves nothing of it."""

    def fields(memory: Memory) -> dict[EditedField, str | None]:
        own_tags = " ".join(tag for tag in memory.tags if not tags.is_canonical(tag))
        return {"branch": memory.branch, "track": memory.track, "tags": own_tags or None}

    old, new = fields(before), fields(after)
    changed = [name for name in old if old[name] != new[name]]
    edits = [Edit(field=name, before=old[name], after=new[name], edited_by=by, edited_at=at) for name in changed]
    if after.id != before.id:
        edits.append(Edit(field="content", before=None, after=None, earlier=before.id, edited_by=by, edited_at=at))
    return edits


def merge_duplicate(first: Memory, again: Draft) -> tuple[Memory, list[Notice]]:
    """The first record with the tags and the tier of its repetition, and a warning that names what else differed."""
    merged = structs.replace(first, tags=tags.within_limit({*first.tags, *again.memory.tags}))
    if (tier := again.asked.tier) and tier is not first.tier:
        reason = f"{again.memory.principal} captured it again and chose the tier '{tier}'"
        merged = placed(merged, first.kind, tier, Placement(Basis.CORRECTION, reason))
    differing = [
        name for name in _KEPT_FROM_THE_FIRST if getattr(again.asked, name) not in (None, getattr(first, name))
    ]
    message = f"This text is already stored; it keeps its own {', '.join(f'`{name}`' for name in differing)}."
    return merged, [Notice("duplicate_differs", message)] if differing else []
