"""From the pieces of a stream to its lines, however an editor or a shell has saved them."""

import codecs
import io
from collections.abc import Iterator

from memory_service.protocol import limits
from memory_service.protocol.errors import ServiceError

LINE_CHARS = limits.BODY_BYTES

_GZIP = b"\x1f\x8b"


class Splitter:
    """Holds no more than one line. Windows PowerShell's `>` writes UTF-16, so that is read too."""

    def __init__(self) -> None:
        self.number = 1
        self._opening = b""
        self._decoder: io.IncrementalNewlineDecoder | None = None
        self._parts: list[str] = []
        self._held = 0

    def lines(self, piece: bytes, *, last: bool) -> Iterator[str]:
        """The lines that this piece completes, but for blank ones. `number` is that of the line in hand."""
        *complete, rest = self._decoded(piece, last).split("\n")
        for part in [*complete, rest] if last else complete:
            self._hold(part)
            line, self._parts, self._held = "".join(self._parts), [], 0
            if line.strip():
                yield line
            self.number += 1
        if not last:
            self._hold(rest)

    def _hold(self, part: str) -> None:
        self._parts.append(part)
        self._held += len(part)
        if self._held > LINE_CHARS:
            raise ServiceError(413, "too_large", f"It is over {LINE_CHARS:,} characters; an export has no such line.")

    def _decoded(self, piece: bytes, last: bool) -> str:
        if self._decoder is None:
            piece = self._opening = self._opening + piece
            if len(piece) < len(_GZIP) and not last:
                return ""
            self._decoder = io.IncrementalNewlineDecoder(_decoder_for(piece), translate=True)
        return self._decoder.decode(piece, last)


def _decoder_for(opening: bytes) -> codecs.IncrementalDecoder:
    """Bytes that cannot be decoded become lone surrogates or U+FFFD, so that their line can be named."""
    if opening.startswith(_GZIP):
        raise ServiceError(400, "unreadable", "The file is compressed; unpack it, or use `memory-service import`.")
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return codecs.getincrementaldecoder("utf-16")("replace")
    return codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
