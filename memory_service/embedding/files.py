"""Small helpers for the files of models and of our cache."""

import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from memory_service.embedding.engine import ModelError


def read_json(path: Path, missing: Any) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return missing
    except ValueError as error:
        raise ModelError(f"{path} is not valid JSON. Repair it, or delete it and fetch the model again.") from error


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def digest(path: Path, cache: Path) -> str:
    """The file's SHA-256. That of a large file is remembered for as long as the file is untouched."""
    status = path.stat()
    stamp = fingerprint(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    note = cache / "digests" / stamp
    if note.exists():
        return note.read_text()
    with path.open("rb") as file:
        value = hashlib.file_digest(file, "sha256").hexdigest()
    if status.st_size > 1 << 20:
        write_atomically(note, value)
    return value
