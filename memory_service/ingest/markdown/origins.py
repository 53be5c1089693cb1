"""What a section's record says of where it came from. It is all that a later run has to go by."""

from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from memory_service.ingest.markdown.places import Place
from memory_service.protocol import limits
from memory_service.protocol.errors import SetupError
from memory_service.protocol.memories import Memory

AGENT = "ingest"
FORMAT = 1

_FIELD = "ingest"


class Origin(Struct, kw_only=True, omit_defaults=True):
    """Kept under `metadata.ingest`.

    `opens` marks the section that a link to the whole document leads to. `tags` are those of the front matter, which
    a later run may take away again. `linked` is a digest of the records that `links` led to when they were last made.
    """

    format: int
    document: Place
    headings: tuple[str, ...] = ()
    opens: bool = False
    aliases: list[str] = []
    anchors: list[str] = []
    tags: list[str] = []
    links: list[str] = []
    linked: str = ""
    removed: bool = False

    def as_metadata(self) -> dict[str, Any]:
        """Lists give way where metadata would be over its limit. A run that reads the document has them whole."""
        fields = msgspec.json.decode(msgspec.json.encode(self))
        lists = [fields[name] for name in ("links", "anchors", "aliases", "tags") if name in fields]
        while any(lists) and len(msgspec.json.encode(fields)) > limits.METADATA_BYTES * 3 // 4:
            longest = max(lists, key=lambda items: sum(map(len, items)))
            del longest[len(longest) * 3 // 4 :]
        return {_FIELD: fields}


@dataclass(eq=False)
class Stored:
    """A record that an earlier run made."""

    memory: Memory
    origin: Origin

    @classmethod
    def of(cls, memory: Memory) -> "Stored | None":
        match memory.metadata.get(_FIELD):
            case {"format": int(version)} if version > FORMAT:
                raise SetupError(f"A newer memory-service has ingested into {memory.project}; upgrade this one.")
            case fields:
                try:
                    return cls(memory, msgspec.convert(fields, Origin))
                except msgspec.ValidationError:
                    return None
