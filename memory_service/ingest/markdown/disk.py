"""What the files and folders of a run say of a document that has records."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from memory_service.ingest.job import Job
from memory_service.ingest.markdown.checkouts import Checkout, Checkouts
from memory_service.ingest.markdown.documents import Document
from memory_service.ingest.markdown.origins import Commit, Place, is_gone


class Disk:
    def __init__(
        self, job: Job, documents: Sequence[Document], folders: Sequence[Path], commits: Mapping[Place, Commit]
    ) -> None:
        self._job, self._commits, checkouts = job, commits, Checkouts()
        self._read = {one.place: (one.file, checkouts.of_file(one.file)) for one in documents}
        self._folders = [(folder, Place.of(folder), checkouts.of_folder(folder)) for folder in folders]
        self._repositories = {place.repository: checkout for place, (_, checkout) in self._read.items()}
        self._found, self.has_moved = cache(self._find), cache(self._has_moved)

    def file_of(self, place: Place) -> Path | None:
        """Where it is, or would be."""
        return found[0] if (found := self._found(place)) else None

    def head_of(self, place: Place) -> Commit | None:
        return found[1].head if (found := self._found(place)) else None

    def is_removed(self, place: Place) -> bool:
        return (file := self.file_of(place)) is not None and is_gone(file)

    def left_out(self, place: Place) -> Path | None:
        """Its file, if that was ignored or excluded."""
        file = None if place in self._read else self.file_of(place)
        return file if file and not self._job.left_out.isdisjoint([file, *file.parents]) else None

    def is_older(self, place: Place) -> bool:
        """Whether this run must leave its records alone."""
        found, commit = self._found(place), self._commits.get(place)
        if self._job.allow_older or not found or not commit or (place not in self._read and not is_gone(found[0])):
            return False
        return found[1].is_older(place.path, commit)

    def _has_moved(self, place: Place) -> bool:
        """Also when its folder has become a checkout, or its repository has got another name."""
        if place in self._read:
            return False
        if not place.repository:
            return is_gone(Path(place.path)) or Place.of(Path(place.path)).repository is not None
        commit = self._commits.get(place)
        if commit is None or place.repository in self._repositories:
            return False
        return any(checkout.shares_history(commit) for checkout in self._repositories.values())

    def _find(self, place: Place) -> tuple[Path, Checkout] | None:
        under = ((file, checkout) for folder, at, checkout in self._folders if (file := place.file_in(folder, at)))
        return self._read.get(place) or next(under, None)
