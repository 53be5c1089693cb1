"""Finding the section that a link leads to. Pure."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from memory_service.ingest.files import MARKDOWN
from memory_service.ingest.markdown.origins import Origin
from memory_service.ingest.markdown.places import Place
from memory_service.ingest.markdown.sections import folded

_SUFFIX = re.compile(rf"(?:{'|'.join(map(re.escape, (*MARKDOWN, '.html')))})(?:\.gz)?$")
_INDEXES = ("", "/index", "/readme", "/_index")


class Atlas:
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
