"""Whether a checkout's copy of a document is older than the one that was stored.

An older checkout neither replaces nor retires newer notes, unless `--allow-older` is given. Of two branches, the
newer is the one that changed the file since they parted. If both did, or the stored commit is unknown here, it is
the one with the later commit.
"""

import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from memory_service.ingest import git
from memory_service.ingest.markdown.origins import Commit, Place, Stored, spelled
from memory_service.local.git import checkout_root


class Checkout:
    """Outside git, and before the first commit, it has no `head` and is older than nothing."""

    def __init__(self, root: str | None) -> None:
        self._ask = cache(partial(git.ask, root)) if root else lambda *_: None
        self._changed = cache(self._changed_files)
        commit, _, time = (self._ask("log", "-1", "--no-show-signature", "--format=%H %ct") or "").partition(" ")
        self.head = Commit(commit, int(time)) if time.isdigit() else None

    def shares_history(self, commit: Commit) -> bool:
        return bool(self._base(commit))

    def is_older(self, path: str, stored: Commit) -> bool:
        if self.head is None or stored.id == self.head.id or (base := self._base(stored)) == stored.id:
            return False
        by_time = self.head.time < stored.time
        # A commit that was amended or rebased away is on no branch, and its ancestry says nothing any more.
        if not base or (base != self.head.id and not self._ask("for-each-ref", "--count=1", "--contains", stored.id)):
            return by_time
        if path not in self._changed(base):
            return True
        return path in self._changed(base, stored.id) and (base == self.head.id or by_time)

    def _base(self, commit: Commit) -> str | None:
        return self._ask("merge-base", self.head.id, commit.id) if self.head else None

    def _changed_files(self, *commits: str) -> set[str]:
        """Between two commits, or between one and the files on disk."""
        names = self._ask("diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", *commits, "--") or ""
        return set(map(spelled, names.split("\0")))


class Checkouts:
    """Git is asked once for each checkout of a run."""

    def __init__(self) -> None:
        self._at, self._root_of = cache(Checkout), cache(checkout_root)

    def of_folder(self, folder: Path) -> Checkout:
        return self._at(self._root_of(str(folder)))

    def of_file(self, file: Path) -> Checkout:
        return self.of_folder(Path(os.path.realpath(file)).parent)


def last_commits(stored: Sequence[Stored]) -> dict[Place, Commit]:
    """The commit at which each document was last read, or was seen to be removed or renamed."""
    by_id = {one.memory.id: one for one in stored}
    commits = {}
    for one in sorted(stored, key=_standing):
        successor = by_id.get(one.memory.superseded_by or one.memory.id, one)
        if commit := successor.origin.commit:
            commits[one.origin.document] = commit
    return commits


def _standing(one: Stored) -> tuple[object, ...]:
    is_current = one.memory.superseded_by is None
    return is_current and one.origin.opens, is_current, one.memory.created_at
