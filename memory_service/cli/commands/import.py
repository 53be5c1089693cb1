import gzip
import zlib
from collections.abc import Iterator
from io import BufferedReader

import click

from memory_service.cli.calling import connected, json_option
from memory_service.cli.output import print_json, wants_json, warn
from memory_service.cli.views import show_table
from memory_service.protocol.archive import Imported
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.limits import KIB


@click.command()
@click.argument("file", type=click.File("rb"))
@json_option
def command(file: BufferedReader) -> None:
    """Add what an export holds and the store lacks. FILE may be compressed with gzip, or - for standard input."""
    with connected() as client:
        report = client.import_(_pieces(file))
    if wants_json():
        print_json(report)
    else:
        _show(report)


def _pieces(file: BufferedReader) -> Iterator[bytes]:
    source = gzip.GzipFile(fileobj=file) if file.peek(1).startswith(b"\x1f") else file
    try:
        while piece := source.read(256 * KIB):
            yield piece
    except (EOFError, OSError, zlib.error) as error:
        raise ServiceError(422, "damaged", f"The file is cut off or damaged ({error}). Nothing was imported.") from None


def _show(report: Imported) -> None:
    columns = report.added, report.present, report.skipped
    names = dict.fromkeys(name for counts in columns for name in counts)
    if names:
        rows = [(name, *(f"{counts.get(name, 0):,}" for counts in columns)) for name in names]
        show_table(["", "added", "there already", "skipped"], rows)
    else:
        click.echo("The export holds nothing.")
    for warning in report.warnings:
        warn(warning.message)
