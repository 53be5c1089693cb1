"""What the lines of an export stand for."""

from memory_service.protocol.archive import FactLine, MemoryLine
from memory_service.protocol.facts import Fact, Verification
from memory_service.protocol.kinds import is_noise, layer_of
from memory_service.protocol.memories import Memory, Placement

_SHARED_WITH_MEMORY = [name for name in MemoryLine.__struct_fields__ if name in Memory.__struct_fields__]
_SHARED_WITH_FACT = [name for name in FactLine.__struct_fields__ if name in Fact.__struct_fields__]


def memory_of(line: MemoryLine) -> Memory:
    """Current and without outcomes: later lines bring those."""
    return Memory(
        **{name: getattr(line, name) for name in _SHARED_WITH_MEMORY},
        layer=layer_of(line.tier),
        noise=is_noise(line.kind, line.tier),
        placement=Placement(line.basis, line.reason),
    )


def fact_of(line: FactLine) -> Fact:
    by, at = line.verified_by, line.verified_at
    return Fact(
        **{name: getattr(line, name) for name in _SHARED_WITH_FACT},
        stale=False,
        verification=Verification(by, at, line.verification_note) if by and at else None,
    )
