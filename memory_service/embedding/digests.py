"""Digests of files, by which a damaged one is noticed, and the notes in the cache that keep them."""

import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import Any


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def digest(path: Path, cache: Path) -> str:
    """The file's SHA-256. That of a large file is remembered for as long as the file is untouched."""
    status = path.stat()
    stamp = fingerprint(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    note = cache / "digests" / f"{stamp}.json"
    match read_note(note):
        case {"sha256": str(value), "check": check} if check == fingerprint(stamp, value):
            return value
    with path.open("rb") as file:
        value = hashlib.file_digest(file, "sha256").hexdigest()
    if status.st_size > 1 << 20:
        write_note(note, {"sha256": value, "check": fingerprint(stamp, value)})
    return value


def read_note(path: Path) -> Any:
    """`None` if it is missing or damaged: all that a note says can be found out again."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def write_note(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        json.dump(content, file)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
