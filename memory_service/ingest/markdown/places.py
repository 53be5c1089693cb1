"""Where a document is, in a way that holds from one run to the next."""

import os
import unicodedata
from pathlib import Path, PurePosixPath

from msgspec import Struct

from memory_service.ingest.report import printable
from memory_service.local.checkout import checkout_root, repository_name


class Place(Struct, frozen=True):
    """In a git checkout, the path from its top, so that every clone agrees. Elsewhere the absolute path."""

    repository: str | None
    path: str

    @classmethod
    def of(cls, path: Path) -> "Place":
        real = Path(os.path.realpath(path))
        root = checkout_root(str(real))
        within = printable((real.relative_to(root) if root else real).as_posix())
        return cls(root and repository_name(root), unicodedata.normalize("NFC", within).removesuffix(".gz"))

    @property
    def name(self) -> str:
        """What a record calls its document. A folder outside a checkout can move without changing it."""
        return self.path if self.repository else PurePosixPath(self.path).name

    def file_in(self, folder: Path, place: "Place") -> Path | None:
        """Where this document would be on disk, if it is under that folder, which is at that place."""
        path = PurePosixPath(self.path)
        if self.repository != place.repository or not path.is_relative_to(place.path):
            return None
        return folder / path.relative_to(place.path)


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
