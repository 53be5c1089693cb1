"""Finding the files to read, and turning each into text, however it was packed and saved.

- Markdown files end in `.md`, `.markdown`, `.mdown`, `.mkd`, `.mdx` or `.mdc`. A `.txt` file is read if you name it.
- A `.json`, `.jsonl` or `.ndjson` file is a transcript, a file of captures or another product's export, by what it
  holds. In a folder, other JSON is skipped.
- Any of these may be packed as `.gz` or `.zst`. One that unpacks to far more than text does is refused.
- A transcript in JSON Lines may be of any size, with lines of up to 32 MiB. Another file may have 512 MiB, or 64 MiB
  if it is packed.
- Folders are read to any depth, without hidden names, `node_modules`, `site-packages`, `vendor`, virtual
  environments, caches, symbolic links that lead outside, and what git ignores. Name such a path to have it read.
- UTF-8, UTF-16 and UTF-32 are recognised, and a file has one encoding throughout. Other bytes are read as
  Windows-1252 with a warning, or refused until `--encoding` is given if they look like another script.
"""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import chardet

from memory_service.ingest.ignoring import Ignored
from memory_service.ingest.job import Job, Unreadable
from memory_service.protocol.limits import MIB

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MOST_BYTES = 512 * MIB
MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".mdc")
JSON = (".json", ".jsonl", ".ndjson")

_OTHER_PEOPLES = ("node_modules", "site-packages", "vendor", "__MACOSX")
_MARKS_OF_GENERATED = ("pyvenv.cfg", "CACHEDIR.TAG")
_PACKINGS: dict[str, tuple[str, Callable[..., Any]]] = {".gz": ("gzip", gzip.open), ".zst": ("Zstandard", zstd.open)}
# Text packs to a tenth or so, and a real line to several bytes. These bounds leave a wide margin.
_MOST_RATIO, _ANY_RATIO_BYTES, _MOST_UNPACKED_BYTES = 100, 4 * MIB, 64 * MIB
_MOST_STREAMED_RATIO = 2_000
_ANY_RATIO_LINES = 200_000
_INFLATED = "It unpacks to far more than its size suggests; if that is right, unpack it first."

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_OTHER_SCRIPTS = ("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "gb18030", "big5hkscs", "cp932", "cp949")
_CANDIDATES = (*_UNICODE, "cp1252", *_OTHER_SCRIPTS)
_CHANCE = 0.04  # a few Western words, such as "Café", can score up to this much for another script
# Pasted terminal output and JSON sequences hold these control characters, for which chardet would call them binary.
_CONTROLS_AS_SPACES = bytes.maketrans(b"\a\b\x1a\x1b\x1e", b" " * 5)
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".zst")).suffix


def files_under(folder: Path, job: Job) -> Iterator[Path]:
    """Markdown and JSON files in a fixed order. A symbolic link is not followed out of the folder."""
    top = Path(os.path.realpath(folder))
    ignored = {folder: Ignored.in_named(top)}

    def wanted(path: Path, *, is_folder: bool) -> bool:
        within = path.relative_to(folder)
        if path.name.startswith("."):
            return False
        if any(fnmatch(one, glob.rstrip("/")) for one in (path.name, within.as_posix()) for glob in job.excluded):
            job.left_out.add(path)
            return False
        if ignored[path.parent].holds(top / within, is_folder=is_folder) or is_link_to_ignored(path):
            job.left_out.add(path)
            job.report.skip(path, "Git ignores it; name it to have it read.")
            return False
        if is_folder:
            ignored[path] = ignored[path.parent].inside(top / within)
        return True

    def is_link_to_ignored(path: Path) -> bool:
        if not os.path.islink(path) or top not in (real := Path(os.path.realpath(path))).parents:  # noqa: PTH114
            return False
        rules = ignored[folder]
        for between in reversed(real.relative_to(top).parents[:-1]):
            if rules.holds(top / between, is_folder=True):
                return True
            rules = rules.inside(top / between)
        return rules.holds(real)

    def unlisted(error: OSError) -> None:
        job.report.error(Path(error.filename), None, f"{error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=unlisted):
        below = (Path(parent, name) for name in sorted(folders))
        folders[:] = [path.name for path in below if _is_written(path) and wanted(path, is_folder=True)]
        for path in (Path(parent, name) for name in sorted(names)):
            if suffix_of(path) in MARKDOWN + JSON and wanted(path, is_folder=False):
                if os.path.isfile(path) and Path(os.path.realpath(path)).is_relative_to(top):  # noqa: PTH113
                    yield path
                else:
                    job.report.skip(path, "It is not a plain file of this folder; name it to have it read.")


def _is_written(folder: Path) -> bool:
    return folder.name not in _OTHER_PEOPLES and not any(os.path.lexists(folder / one) for one in _MARKS_OF_GENERATED)


class Decoded(NamedTuple):
    """`is_guess` says that the bytes were not Unicode, and were taken for Windows-1252."""

    text: str
    is_guess: bool = False


def read_text(path: Path, encoding: str | None = None) -> Decoded:
    most, why = MOST_BYTES, f"It is over {MOST_BYTES // MIB} MiB; split it."
    if size := _packed_size(path):
        most, why = min((most, why), (min(max(size * _MOST_RATIO, _ANY_RATIO_BYTES), _MOST_UNPACKED_BYTES), _INFLATED))
    with opened(path) as file:
        data = bytearray()
        while len(data) <= most and (chunk := file.read(MIB)):
            data += chunk
    if len(data) > most:
        raise Unreadable(why)
    return decode(bytes(data), encoding)


def refuse_if_inflated(path: Path) -> None:
    """A few kilobytes can unpack to millions of lines. Counting them is quick, and reading them would not be."""
    if not (size := _packed_size(path)):
        return
    lines_left, bytes_left = max(size, _ANY_RATIO_LINES), max(size * _MOST_STREAMED_RATIO, _MOST_UNPACKED_BYTES)
    with suppress(Unreadable), opened(path) as file:  # damage is told of where the reading comes to it
        while min(lines_left, bytes_left) >= 0 and (chunk := file.read(MIB)):
            lines_left -= max(chunk.count(b"\n"), chunk.count(b"\r"))
            bytes_left -= len(chunk)
    if min(lines_left, bytes_left) < 0:
        raise Unreadable(_INFLATED)


def _packed_size(path: Path) -> int:
    """0 for a file that is not packed."""
    return path.stat().st_size if path.suffix.lower() in _PACKINGS and os.path.isfile(path) else 0  # noqa: PTH113


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes, unpacked."""
    packing, unpack = _PACKINGS.get(path.suffix.lower(), ("", open))
    try:
        with unpack(path, "rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error, zstd.ZstdError) as error:
        raise Unreadable(f"It is not a whole {packing} file ({error}).") from None
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from None


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """The text, with plain line ends. `encoding` is for files that are not Unicode, so one folder may hold both."""
    found = chardet.detect(
        data.translate(_CONTROLS_AS_SPACES), max_bytes=MOST_BYTES, include_encodings=_CANDIDATES, compat_names=False
    )
    if (name := found["encoding"]) is None:
        raise Unreadable("It is not a text file.")
    if name in _OTHER_SCRIPTS and found["confidence"] > _CHANCE and not encoding:
        raise Unreadable(f"It is neither Unicode nor Windows-1252; {_REMEDY}.")
    is_guess = name not in _UNICODE and not encoding
    name = name if name in _UNICODE else encoding or "cp1252"
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(name, "replace").count("\n") + 1
        raise Unreadable(f"It is not valid {name.upper()} ({error.reason}); {_REMEDY}.", line) from None
    return Decoded(re.sub(r"\r\r\n|\r\n?", "\n", text).lstrip("\ufeff").removesuffix("\x1a"), is_guess)
