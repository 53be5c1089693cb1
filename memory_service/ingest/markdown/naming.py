"""The name with which a document's records open. Equal texts are one record, so no two documents may share a name."""

from collections.abc import Callable, Sequence

from memory_service.ingest.markdown.origins import Place, Stored


def names_of(read: Sequence[Place], stored: Sequence[Stored], gone: Callable[[Place], bool]) -> dict[Place, str]:
    """A document keeps the name that it has. A new one takes the shortest that is free."""
    had = {one.origin.document: one.origin.name or one.origin.document.name for one in stored if not one.origin.removed}
    owners: dict[str, Place] = {}
    for place, name in had.items():
        if name not in owners and not gone(place):
            owners[name] = place
    names = {place: name for name, place in owners.items()}
    for place in read:
        if place not in names:
            names[place] = next((name for name in place.names() if name not in owners), place.names()[-1])
            owners[names[place]] = place
    return names
