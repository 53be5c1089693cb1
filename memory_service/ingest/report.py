"""What a run did, and what it has to say about the files."""

from pathlib import Path

from msgspec import Struct


class Remark(Struct, frozen=True):
    """`line` counts from 1, and is null for a remark on the whole file."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


class Unreadable(Exception):
    """A file, or a part of one, cannot be read. The message names the cause and the fix."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Report(Struct, kw_only=True):
    """`added` to `unchanged` count records. What an error names was not stored; what a warning names was."""

    dry_run: bool = False
    projects: list[str] = []
    files: int = 0
    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    links: int = 0
    skipped: list[Remark] = []
    warnings: list[Remark] = []
    errors: list[Remark] = []

    def warn(self, file: Path, line: int | None, message: str) -> None:
        self.warnings.append(Remark(printable(file), line, message))

    def error(self, file: Path, line: int | None, message: str) -> None:
        self.errors.append(Remark(printable(file), line, message))

    def skip(self, file: Path, message: str) -> None:
        self.skipped.append(Remark(printable(file), None, message))

    def saw(self, project: str) -> None:
        if project not in self.projects:
            self.projects.append(project)


def printable(path: Path | str) -> str:
    """A file's name need not be valid UTF-8."""
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")
