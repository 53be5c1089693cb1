"""Asking for the project of a folder on this machine."""

from memory_service.local.checkout import Checkout as Described
from memory_service.protocol.projects import Checkout, ResolveProject
from memory_service.protocol.reading import read


def asking_for(checkout: Described, *, claim: bool, allow: bool = False) -> ResolveProject:
    return ResolveProject(read(Checkout, checkout.fields()), claim=claim, allow=allow)
