"""Export and import."""

import gzip
import os
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

import click

from memory_service.cli.calling import connected, json_option
from memory_service.cli.output import fail, print_json, safe, wants_json, warn
from memory_service.cli.views import counted, show_table
from memory_service.protocol.archive import Imported
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.limits import KIB

_EMPTY_LINES = 2


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, readable=False), default="-")
@click.option("-p", "--project", help="Only this project. By default all, also inside a checkout.")
@click.option("--user", "--user-id", "user_id", help="Only what is this user's.")
@json_option
def export(file: str, project: str | None, user_id: str | None) -> None:
    """Write a snapshot to FILE, or to standard output. A name that ends in .gz is compressed."""
    with connected() as client:
        if file == "-":
            sys.stdout.buffer.writelines(client.export(project, user_id=user_id))
            return
        try:
            lines = _save(client.export(project, user_id=user_id), Path(file))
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


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--restore", is_flag=True, help="Also bring back what was deleted since the export.")
@json_option
def import_(file: BufferedReader, restore: bool) -> None:
    """Add what an export holds and the store lacks. FILE may be compressed with gzip, or - for standard input."""
    with connected() as client:
        report = client.import_(_pieces(file), restore=restore)
    if wants_json():
        print_json(report)
    else:
        _show_imported(report)


def _pieces(file: BufferedReader) -> Iterator[bytes]:
    source = gzip.GzipFile(fileobj=file) if file.peek(1).startswith(b"\x1f") else file
    try:
        while piece := source.read(256 * KIB):
            yield piece
    except (EOFError, OSError, zlib.error) as error:
        raise ServiceError(422, "damaged", f"The file is cut off or damaged ({error}). Nothing was imported.") from None


def _show_imported(report: Imported) -> None:
    columns = report.added, report.present, report.skipped
    names = dict.fromkeys(name for counts in columns for name in counts)
    if names:
        rows = [(name, *(f"{counts.get(name, 0):,}" for counts in columns)) for name in names]
        show_table(["", "added", "there already", "skipped"], rows)
    else:
        click.echo("The export holds nothing.")
    for warning in report.warnings:
        warn(warning.message)
