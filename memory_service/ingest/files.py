"""Finding the files to read."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from memory_service.ingest.report import Report

MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".mdc")
JSON = (".json", ".jsonl", ".ndjson")

_OTHER_PEOPLES = ("node_modules", "site-packages", "vendor", "__MACOSX")
_MARKS_OF_GENERATED = ("pyvenv.cfg", "CACHEDIR.TAG")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".zst")).suffix


def files_under(folder: Path, excluded: Sequence[str], report: Report) -> Iterator[Path]:
    """Markdown and JSON files in a fixed order. A symbolic link is not followed out of the folder."""

    def wanted(path: Path) -> bool:
        spellings = (path.name, path.relative_to(folder).as_posix())
        matched = any(fnmatch(one, pattern.rstrip("/")) for one in spellings for pattern in excluded)
        return not matched and not path.name.startswith(".")

    def unlisted(error: OSError) -> None:
        report.error(Path(error.filename), None, f"{error.strerror}.")

    top = os.path.realpath(folder)
    for parent, folders, names in os.walk(folder, onerror=unlisted):
        folders[:] = sorted(name for name in folders if wanted(Path(parent, name)) and _is_written(Path(parent, name)))
        for path in (Path(parent, name) for name in sorted(names)):
            if suffix_of(path) in MARKDOWN + JSON and wanted(path):
                if os.path.isfile(path) and Path(os.path.realpath(path)).is_relative_to(top):  # noqa: PTH113
                    yield path
                else:
                    report.skip(path, "It is not a plain file of this folder; name it to have it read.")


def _is_written(folder: Path) -> bool:
    return folder.name not in _OTHER_PEOPLES and not any(os.path.lexists(folder / one) for one in _MARKS_OF_GENERATED)
