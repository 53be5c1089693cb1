"""What git would ignore under a folder."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from memory_service.ingest import git
from memory_service.local.git import checkout_root


class _Rules(NamedTuple):
    """Those of one file, and the folder that they count from."""

    base: Path
    for_folders: GitIgnoreSpec
    for_files: GitIgnoreSpec

    @classmethod
    def of(cls, base: Path, lines: Sequence[str]) -> "_Rules":
        """Each folder is judged by its own name on the way down, so a rule such as `!*/` has no say on its files."""
        for_folders = (line.rstrip().removesuffix("/") for line in lines)
        return cls(base, _spec(for_folders), _spec(line for line in lines if not line.rstrip().endswith("/")))

    def verdict(self, path: Path, *, is_folder: bool) -> bool | None:
        return (self.for_folders if is_folder else self.for_files).check_file(path.relative_to(self.base)).include

    def sparing(self, folder: Path) -> "_Rules":
        name = folder.relative_to(self.base).as_posix()
        specs = self.for_folders, self.for_files
        others = ([one for one in spec.patterns if not one.match_file(name)] for spec in specs)
        return _Rules(self.base, *map(GitIgnoreSpec, others))


class Ignored(NamedTuple):
    """The rules in force in a folder, the weakest first. Paths are absolute, without symbolic links."""

    rules: tuple[_Rules, ...] = ()

    @classmethod
    def in_named(cls, folder: Path) -> "Ignored":
        """Whoever names a folder wants it read, so a rule that ignores it as a whole is set aside."""
        root = Path(checkout_root(str(folder)) or folder)
        ignored = cls().inside(root)
        for step in reversed([one for one in (folder, *folder.parents) if root in one.parents]):
            if ignored.holds(step, is_folder=True):
                ignored = cls(tuple(one.sparing(step) for one in ignored.rules))
            ignored = ignored.inside(step)
        return ignored

    def inside(self, folder: Path) -> "Ignored":
        """One folder further down. A checkout within a checkout starts afresh."""
        outer = _of_checkout(folder) if os.path.lexists(folder / ".git") else self.rules
        return Ignored((*outer, *_read(folder / ".gitignore", folder)))

    def holds(self, path: Path, *, is_folder: bool = False) -> bool:
        verdicts = (one.verdict(path, is_folder=is_folder) for one in reversed(self.rules))
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _of_checkout(root: Path) -> tuple[_Rules, ...]:
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
    users = git.ask(root, "config", "--path", "core.excludesFile") or usual
    own = git.ask(root, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    return *_read(root / users, root), *_read(root / own, root)


def _read(file: Path, base: Path) -> list[_Rules]:
    try:
        lines = os.fsdecode(file.read_bytes()).removeprefix("\ufeff").splitlines() if file.is_file() else []
    except OSError:
        lines = []  # git does without it too
    return [_Rules.of(base, lines)] if lines else []


def _spec(lines: Iterable[str]) -> GitIgnoreSpec:
    patterns: list[GitIgnoreSpecPattern] = []
    for line in lines:
        with suppress(ValueError, re.error):  # git passes over a broken line
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)
