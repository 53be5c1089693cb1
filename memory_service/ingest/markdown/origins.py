"""Where a section came from, as its record keeps it for later runs, and which section a link leads to.

Links between sections become `relates_to` links. A relative link, such as `[a](../db/pool.md#size)`, `pool.html` or
`db/`, leads to that file or to the folder's `index` or `README`. Reference links and `<a href>` count too. A wiki
link, such as `[[Pool]]`, `[[db/Pool#Size|label]]` or `[a](Page-Name)`, leads to the nearest document with that
name, alias or end of a path. Without a known heading, a link leads to the first section. A link to a page that has
not been ingested is made when the page is.
"""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from uuid import UUID

import msgspec
from msgspec import Meta, Struct

from memory_service.ingest.files import MARKDOWN
from memory_service.ingest.job import printable
from memory_service.ingest.markdown.sections import folded
from memory_service.local.checkout import repository_name
from memory_service.local.git import checkout_root
from memory_service.protocol import limits
from memory_service.protocol.errors import SetupError
from memory_service.protocol.memories import Memory


class Place(Struct, frozen=True):
    """In a git checkout, the path from its top, so that every clone agrees. Elsewhere the absolute path."""

    repository: str | None
    path: str

    @classmethod
    def of(cls, path: Path) -> "Place":
        real = Path(os.path.realpath(path))
        root = checkout_root(str(real))
        return cls(root and repository_name(root), spelled((real.relative_to(root) if root else real).as_posix()))

    @property
    def name(self) -> str:
        """What a record calls its document. A folder outside a checkout can move without changing it."""
        return self.path if self.repository else PurePosixPath(self.path).name

    def names(self) -> list[str]:
        """That name, then longer ones for when it is taken."""
        if self.repository:
            return [self.path, f"{self.repository}/{self.path}"]
        parts = self.path.split("/")
        return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]

    def file_in(self, folder: Path, place: "Place") -> Path | None:
        """Where this document would be on disk, if it is under that folder, which is at that place."""
        path = PurePosixPath(self.path)
        if self.repository != place.repository or not path.is_relative_to(place.path):
            return None
        return folder / path.relative_to(place.path)


def spelled(path: str) -> str:
    return unicodedata.normalize("NFC", printable(path)).removesuffix(".gz")


def is_gone(file: Path) -> bool:
    """Only when that is certain: a folder that may not be read says nothing of its files."""
    for name in {str(file), unicodedata.normalize("NFD", str(file))}:
        for spelling in (name, f"{name}.gz"):
            try:
                Path(spelling).stat()
            except (FileNotFoundError, NotADirectoryError):
                continue
            except (OSError, ValueError):
                pass
            return False
    return True


AGENT = "ingest"
FORMAT = 1

_FIELD = "ingest"


class Commit(Struct, frozen=True):
    """A checkout's HEAD, and when it was made, in seconds."""

    id: Annotated[str, Meta(pattern="^[0-9a-f]{40,64}$")]
    time: int


class Origin(Struct, kw_only=True, omit_defaults=True):
    """Kept under `metadata.ingest`.

    `opens` marks the section that a link to the whole document leads to. `tags` are those of the front matter, which
    a later run may take away again. `linked` is a digest of the records that `links` led to when they were last made.
    `name` is the document's, where it had to be longer than usual. `commit` is kept up to date where `opens` is set.
    The service sets `corrected` to the checksum of the section's text when a person puts another in its place.
    """

    format: int
    document: Place
    name: str = ""
    commit: Commit | None = None
    headings: tuple[str, ...] = ()
    opens: bool = False
    aliases: list[str] = []
    anchors: list[str] = []
    tags: list[str] = []
    links: list[str] = []
    linked: str = ""
    corrected: str = ""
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

    @property
    def checksum(self) -> str:
        """Of the text that the document had."""
        return self.origin.corrected or self.memory.checksum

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


_SUFFIX = re.compile(rf"(?:{'|'.join(map(re.escape, (*MARKDOWN, '.html')))})(?:\.gz)?$")
_INDEXES = ("", "/index", "/readme", "/_index")


class LinkTargets:
    """The sections of a project, by their documents' paths and names and by their anchors."""

    def __init__(self, sections: Iterable[tuple[Origin, UUID]]) -> None:
        self._anchors: defaultdict[Place, dict[str, UUID]] = defaultdict(dict)
        self._named: defaultdict[str, set[Place]] = defaultdict(set)
        for origin, record in sorted(sections, key=lambda section: not section[0].opens):
            page = Place(origin.document.repository, _plain(origin.document.path))
            for anchor in ("", *origin.anchors):
                self._anchors[page].setdefault(anchor, record)
            for name in (posixpath.basename(page.path), *map(_plain, origin.aliases)):
                self._named[name].add(page)

    def targets(self, origin: Origin) -> set[UUID]:
        return {target for link in origin.links if (target := self._target(link, origin.document))}

    def _target(self, link: str, source: Place) -> UUID | None:
        """A link to a heading that is not there leads to the top of its document."""
        is_wiki = link.startswith("[[")
        address, _, fragment = (link[2:-2] if is_wiki else link).partition("#")
        name = _plain(address if is_wiki else address.partition("?")[0])
        here = Place(source.repository, _plain(source.path))
        page = self._by_path(name, here) if name else here
        if page is None and (is_wiki or "/" not in name or name.startswith("/")):
            page = self._by_name(name, here)
        anchors = self._anchors.get(page, {}) if page else {}
        return anchors.get(folded(fragment.rpartition("#")[2])) or (anchors.get("") if name else None)

    def _by_path(self, name: str, here: Place) -> Place | None:
        path = posixpath.join(posixpath.dirname(here.path), name)
        path = path.lstrip("/") if here.repository else path
        pages = (Place(here.repository, posixpath.normpath(f"{path or '.'}{index}")) for index in _INDEXES)
        return next((page for page in pages if page in self._anchors), None)

    def _by_name(self, name: str, here: Place) -> Place | None:
        """For wikis, and for paths from the root of a site, which is not known. Of several pages, the nearest."""

        def distance(page: Place) -> tuple[bool, int, int, str]:
            shared = posixpath.commonprefix([page.path.split("/"), here.path.split("/")])
            return page.repository != here.repository, -len(shared), page.path.count("/"), page.path

        ending = f"/{name.strip('/')}"
        pages = {page for page in self._named.get(posixpath.basename(ending), ()) if f"/{page.path}".endswith(ending)}
        return min(pages or self._named.get(name, set()), key=distance, default=None)


def _plain(path: str) -> str:
    """Without what wikis and site generators let a link vary: case, the suffix, and a dash for a space."""
    return _SUFFIX.sub("", unicodedata.normalize("NFC", path).strip().casefold()).replace(" ", "-")
