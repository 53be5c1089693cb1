import gzip
import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import click

from memory_service.cli.calling import connected, json_option
from memory_service.cli.output import fail, print_json, safe, wants_json, warn
from memory_service.cli.views import counted

_EMPTY_LINES = 2


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, readable=False), default="-")
@click.option("-p", "--project", help="Only this project. By default all, also inside a checkout.")
@json_option
def command(file: str, project: str | None) -> None:
    """Write a snapshot to FILE, or to standard output. A name that ends in .gz is compressed."""
    with connected() as client:
        if file == "-":
            sys.stdout.buffer.writelines(client.export(project))
            return
        try:
            lines = _save(client.export(project), Path(file))
        except ConnectionError:
            raise
        except OSError as error:
            fail(f"Cannot write {file}: {error.strerror}.")
    if wants_json():
        print_json({"file": file, "lines": lines})
    else:
        click.echo(safe(f"Exported {counted(lines, 'line')} to {file}"))
    if lines == _EMPTY_LINES:
        warn("The export holds no records. Check the project, the key and MEMORY_URL.")


def _save(pieces: Iterable[bytes], path: Path) -> int:
    """Only a whole export takes the place of an earlier one, and only its owner can read it."""
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            return _write(pieces, stream, path)
    target = path.resolve()
    descriptor, draft = tempfile.mkstemp(prefix=f"{target.name}.", suffix=".part", dir=target.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            lines = _write(pieces, stream, path)
            stream.flush()
            os.fsync(descriptor)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
    return lines


def _write(pieces: Iterable[bytes], stream: BinaryIO, path: Path) -> int:
    lines = 0
    with gzip.GzipFile("", "wb", 6, stream, mtime=0) if path.suffix == ".gz" else nullcontext(stream) as output:
        for piece in pieces:
            output.write(piece)
            lines += piece.count(b"\n")
    return lines
