"""Matching the sections that were read with the records of earlier runs. Pure."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from memory_service.ingest.job import Item
from memory_service.ingest.markdown.origins import Origin, Stored
from memory_service.ingest.markdown.places import Place
from memory_service.protocol.memories import Memory

_COMPARED_CHARS = 2_000  # well within what a list shows of a record


@dataclass(eq=False)
class Wanted:
    """A section as it now reads. `draft` is its record as the service would store it.

    The plan gives it a record that has this text (`kept`), one that it `replaces`, or neither. With `shared`, the
    record belongs to another section of the same text.
    """

    item: Item
    draft: Memory
    origin: Origin
    kept: Stored | None = None
    replaces: Stored | None = None
    shared: bool = False


def latest(stored: Iterable[Stored]) -> list[Stored]:
    """Each section's last record, oldest first. One that a person superseded counts, or it would be stored again."""
    ours: dict[UUID | None, Stored] = {one.memory.id: one for one in stored}
    last = (one for one in ours.values() if one.memory.superseded_by not in ours)
    return sorted(last, key=lambda one: (one.memory.created_at, one.memory.id))


def match(
    wanted: Sequence[Wanted], stored: Sequence[Stored], covered: Callable[[Place], bool], gone: Callable[[Place], bool]
) -> list[Stored]:
    """Gives the sections their records, and returns the records whose sections were removed.

    `covered` says whether this run speaks for a document, and `gone` whether one outside it has ceased to exist.
    """
    moved = _keep(wanted, stored, lambda place: covered(place) or gone(place))
    taken = {one.kept for one in wanted}
    left = [
        one for one in stored if one not in taken and (covered(one.origin.document) or one.origin.document in moved)
    ]
    live, notices = [one for one in left if not one.origin.removed], [one for one in left if one.origin.removed]

    def slot(origin: Origin, _: Memory) -> Hashable:
        place = origin.document
        return place if covered(place) else moved.get(place), origin.headings

    def body(_: Origin, memory: Memory) -> Hashable:
        return memory.content.partition("\n\n")[2][:_COMPARED_CHARS] or object()

    for key in (slot, body):
        live = _replace(wanted, live, key)
    _replace(wanted, notices, slot)
    return [one for one in live if one.memory.superseded_by is None]


def _keep(wanted: Sequence[Wanted], stored: Sequence[Stored], may_take: Callable[[Place], bool]) -> dict[Place, Place]:
    """The same text is the same record. Returns where the documents went that have turned up in another place."""
    by_text = {one.memory.checksum: one for one in sorted(stored, key=lambda one: one.memory.superseded_by is None)}
    moved: dict[Place, Place] = {}
    owned: set[str] = set()

    def is_at_home(one: Wanted) -> bool:
        return (record := by_text.get(one.draft.checksum)) is not None and record.origin.document == one.origin.document

    for one in sorted(wanted, key=lambda one: not is_at_home(one)):
        one.kept = by_text.get(one.draft.checksum)
        one.shared = one.draft.checksum in owned or bool(one.kept and not may_take(one.kept.origin.document))
        owned.add(one.draft.checksum)
        if one.kept and not one.shared and not is_at_home(one):
            moved[one.kept.origin.document] = one.origin.document
    return moved


def _replace(wanted: Sequence[Wanted], left: list[Stored], key: Callable[[Origin, Memory], Hashable]) -> list[Stored]:
    """Pairs new texts with old records of the same key, in order. Returns the records that are still left."""
    waiting: defaultdict[Hashable, list[Stored]] = defaultdict(list)
    for record in sorted(left, key=lambda one: one.memory.superseded_by is not None):
        waiting[key(record.origin, record.memory)].append(record)
    for one in wanted:
        if not (one.kept or one.shared or one.replaces) and (records := waiting.get(key(one.origin, one.draft))):
            one.replaces = records.pop(0)
    return [record for records in waiting.values() for record in records]
