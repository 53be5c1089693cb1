"""A record cannot have occurred after its capture. Dated next year, a passing run would hide every failure."""

from datetime import timedelta

from msgspec import structs

from memory_service.protocol import jsontext, limits
from memory_service.protocol.base import Notice
from memory_service.protocol.memories import Memory

CLOCKS_DIFFER_BY = timedelta(minutes=2)  # the index `memories_misdated` repeats it

STATED = "stated_occurred_at"

IN_THE_FUTURE = Notice(
    "future_time", f"`occurred_at` was in the future, so the time of capture stands for it; see `metadata.{STATED}`."
)


def is_misdated(memory: Memory) -> bool:
    return memory.occurred_at - memory.created_at > CLOCKS_DIFFER_BY


def dated_at_capture(memory: Memory) -> Memory:
    metadata = {**memory.metadata, STATED: memory.occurred_at.isoformat().replace("+00:00", "Z")}
    fits = len(jsontext.encode(metadata)) <= limits.METADATA_BYTES  # or its export could not be imported
    return structs.replace(memory, occurred_at=memory.created_at, metadata=metadata if fits else memory.metadata)
