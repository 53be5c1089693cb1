"""From a file as someone saved it to text with plain line ends."""

import codecs
import gzip
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from memory_service.ingest.report import Unreadable
from memory_service.protocol.limits import MIB

MOST_BYTES = 512 * MIB

# UTF-32's little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
STRAY_BYTE = re.compile("[\udc80-\udcff]")
ANOTHER_ENCODING = "It is neither Unicode nor Windows-1252; save it as UTF-8, or name its encoding with --encoding."
_HIGH_BYTES = re.compile(rb"[\x80-\xff]{4,}|(?:[\x81-\x83][^\n]){3}")
_BINARY = re.compile("[\x00-\x06\x0e-\x19]")
_SAMPLE = 4_096


class Decoded(NamedTuple):
    """`guessed_at` is the first line that was taken for Windows-1252, if any was.

    Bytes of an unknown encoding stay in the text as `STRAY_BYTE`s, so that a reader can refuse only what holds them.
    """

    text: str
    guessed_at: int | None = None


def read_text(path: Path, encoding: str | None = None) -> Decoded:
    if path.suffix.lower() == ".zst":
        raise Unreadable("It is compressed with Zstandard; unpack a copy with `zstd -d`, and ingest that.")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = bytearray()
            while len(data) <= MOST_BYTES and (chunk := file.read(MIB)):
                data += chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Unreadable(f"It is not a whole gzip file ({error}).") from None
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise Unreadable(f"It is over {MOST_BYTES // MIB} MiB; split it.")
    return decode(bytes(data), encoding)


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """`encoding` is for files that are not Unicode, so one folder may hold both."""
    if wide := _wide_encoding(data):
        return Decoded(_strictly(data, wide))
    text = _plain(data.decode("utf-8", "surrogateescape"))
    if len(_BINARY.findall(text, 0, _SAMPLE)) > max(4, len(text[:_SAMPLE]) // 50):
        raise Unreadable("It is not a text file.")
    if (stray := STRAY_BYTE.search(text)) is None:
        return Decoded(text)
    if encoding:
        return Decoded(_strictly(data, encoding))
    if any(map(_is_another_script, _HIGH_BYTES.findall(data))):
        return Decoded(text)
    # Byte by byte, because a UTF-8 file that was edited with an old tool holds both.
    western = STRAY_BYTE.sub(lambda found: bytes([ord(found[0]) & 0xFF]).decode("cp1252", "replace"), text)
    return Decoded(western, line_at(text, stray.start()))


def whole(text: str) -> str:
    """For a text that is of no use in parts."""
    if stray := STRAY_BYTE.search(text):
        raise Unreadable(ANOTHER_ENCODING, line_at(text, stray.start()))
    return text


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _is_another_script(run: bytes) -> bool:
    """Western text has its accents one or two at a time. Cyrillic, Greek and CJK code pages give long runs."""
    return len(set(run)) > 3 and bool(STRAY_BYTE.search(run.decode("utf-8", "surrogateescape")))


def _wide_encoding(data: bytes) -> str | None:
    """Without a mark, UTF-16 is known by the zero half of its spaces, digits and Latin letters."""
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        return marked
    even, odd = data[:_SAMPLE:2].count(0), data[1:_SAMPLE:2].count(0)
    if max(even, odd) > max(len(data[:_SAMPLE]) // 20, 4 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _strictly(data: bytes, encoding: str) -> str:
    try:
        return _plain(data.decode(encoding))
    except UnicodeDecodeError as error:
        before = _plain(data[: error.start].decode(encoding, "replace"))
        message = f"It is not valid {encoding.upper()} ({error.reason}); save it as UTF-8."
        raise Unreadable(message, line_at(before, len(before))) from None


def _plain(text: str) -> str:
    """Also without the end-of-file mark of DOS tools."""
    return re.sub(r"\r\r\n|\r\n?", "\n", text).lstrip("\ufeff").removesuffix("\x1a")
