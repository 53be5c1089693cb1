"""Reading an export without any I/O: split it into lines, check each, and clean it as a capture would be."""

import codecs
import io
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, get_args

from msgspec import structs

from memory_service.capture import facts, names, tags
from memory_service.capture.clean import Cleaner
from memory_service.capture.ownership import FOR_THE_TEAM, is_recorded
from memory_service.protocol import jsontext, limits
from memory_service.protocol.archive import (
    FORMAT,
    VERSION,
    CheckoutLine,
    EarlierVerification,
    EditLine,
    End,
    Entry,
    FactLine,
    Header,
    IdempotencyLine,
    LinkLine,
    MemoryLine,
    OutcomeLine,
    PlacementLine,
    type_of,
)
from memory_service.protocol.errors import ServiceError, invalid, too_large
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import checksum_of
from memory_service.protocol.reading import read

_SHAPES = {type_of(shape): shape for shape in (*get_args(Entry), End)}

LINE_CHARS = limits.BODY_BYTES

_MOST_BLANK_LINES = 100_000  # beyond one for each other line
_GZIP = b"\x1f\x8b"

_FREE_TEXT = ("reason", "source", "thought_type", "note", "verification_note", "prompt", "request", "before", "after")
_IDENTITIES = (
    "principal",
    "user_id",
    "session_id",
    "series",
    "replaced_by",
    "dismissed_by",
    "verified_by",
    "edited_by",
)
_OUR_MARKS = re.compile(r"\[REDACTED:[a-z-]{1,40}\]|\ufffd")


class _Redacting(Cleaner):
    """What an earlier release stored must come in, also where today's rules would refuse it for a secret."""

    def exact(self, field: str, text: str | None) -> str:
        return self.text(field, text or "")


class Reader:
    def __init__(self) -> None:
        self.cleaner = _Redacting()
        self._splitter = Splitter()
        self.version = VERSION
        self._count = 0
        self._ended = False
        self._owner: Entry | None = None  # the line that placements and outcomes may follow

    def entries(self, piece: bytes, *, last: bool = False) -> Iterator[Entry]:
        """The cleaned entries that this piece completes. A refusal names its line."""
        try:
            for text in self._splitter.lines(piece, last=last):
                if entry := self._entry(self._parsed(text, unfinished=last and not piece)):
                    yield entry
        except ServiceError as error:
            detail = f"Line {self._splitter.number:,}: {error.detail} Nothing was imported."
            raise ServiceError(error.status, error.code, detail, suggestions=error.suggestions) from None
        if last and not self._ended:
            why = f"is cut off after {self._count:,} lines, before its `end` line" if self._count else "is empty"
            raise ServiceError(422, "cut_off", f"The file {why}; copy or export it again. Nothing was imported.")

    def _parsed(self, text: str, *, unfinished: bool) -> dict[str, Any]:
        try:
            data = jsontext.parse(text.encode(errors="surrogateescape"))
        except ServiceError as error:
            if not self._count:
                raise _not_an_export() from None
            if unfinished and not self._ended:
                raise ServiceError(422, "cut_off", "The file is cut off here; copy or export it again.") from None
            raise ServiceError(error.status, error.code, error.detail.replace("The body", "It")) from None
        return data if isinstance(data, dict) else {}

    def _entry(self, data: dict[str, Any]) -> Entry | None:
        self._count += 1
        name = data.pop("type", None)
        if self._count == 1:
            self.version = _header(name, data).version
            return None
        if self._ended:
            raise ServiceError(422, "invalid", "There is more after the `end` line; import one file at a time.")
        if not isinstance(name, str) or name not in _SHAPES:
            raise invalid("type", f"must be one of {', '.join(_SHAPES)}")
        line = read(_SHAPES[name], data)
        if isinstance(line, End):
            self._end(line)
            return None
        entry = cleaned(line, self.cleaner)
        if self.version == 1 and isinstance(entry, MemoryLine) and _was_personal(entry):
            entry.user_id = entry.principal
        self._check_order(entry)
        return entry

    def _end(self, end: End) -> None:
        if end.lines != self._count:
            why = f"does not match the {self._count} lines of the file, so some were lost or added"
            raise invalid("lines", f"{why}; if that was on purpose, correct it", "damaged")
        self._ended = True

    def _check_order(self, entry: Entry) -> None:
        owner = self._owner if self._owner and self._owner.project == entry.project else None
        if isinstance(entry, PlacementLine | EditLine | OutcomeLine):
            own = owner.id if isinstance(owner, MemoryLine) else owner.memory if isinstance(owner, FactLine) else None
            if entry.memory != own:
                raise invalid("memory", "is not the record before this line; keep the lines in their order")
            return
        if _fact_of(entry) and _fact_of(entry) == _fact_of(owner) and not _follows(entry, owner):
            raise invalid("version", "does not follow the one before it, in number and in time")
        self._owner = entry


def _fact_of(entry: Entry | None) -> tuple[str, str | None] | None:
    return (entry.key, entry.user_id) if isinstance(entry, FactLine) else None


def _was_personal(line: MemoryLine) -> bool:
    """Version 1 has no users. This is the rule by which a store of that release is migrated."""
    was_kept = (line.kind, line.tier) == (Kind.DURABLE_MEMORY, Tier.DURABLE)
    return is_recorded(line.source) and (line.thought_type or "").lower() not in FOR_THE_TEAM and not was_kept


def _follows(later: Any, earlier: Any) -> bool:
    return bool(later.version > earlier.version and earlier.valid_to and later.valid_from >= earlier.valid_to)


def _header(name: object, data: dict[str, Any]) -> Header:
    if name != type_of(Header) or data.get("format") != FORMAT:
        raise _not_an_export()
    # Before the strict reading: a later header may have fields that we do not know.
    if isinstance(version := data.get("version"), int) and not 1 <= version <= VERSION:
        why = f"is not one that this release reads (up to {VERSION}); upgrade memory-service"
        raise invalid("version", why, "unsupported_version")
    return read(Header, data)


def _not_an_export() -> ServiceError:
    return ServiceError(
        422, "not_an_export", "The file does not start as an export does; for other files use `memory-service ingest`."
    )


class Splitter:
    """Holds no more than one line. Windows PowerShell's `>` writes UTF-16, so that is read too."""

    def __init__(self) -> None:
        self.number = 1
        self._opening = b""
        self._decoder: io.IncrementalNewlineDecoder | None = None
        self._parts: list[str] = []
        self._held = 0
        self._blank = 0

    def lines(self, piece: bytes, *, last: bool) -> Iterator[str]:
        """The lines that this piece completes, but for blank ones. `number` is that of the line in hand."""
        *complete, rest = self._decoded(piece, last).split("\n")
        for part in [*complete, rest] if last else complete:
            self._hold(part)
            line, self._parts, self._held = "".join(self._parts), [], 0
            if line.strip():
                yield line
            self._blank += -1 if line.strip() else 1
            if self._blank > _MOST_BLANK_LINES:
                raise ServiceError(413, "too_large", "The file is mostly blank lines; an export has none.")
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


def cleaned(line: Entry, cleaner: Cleaner) -> Entry:
    changes: dict[str, Any] = {"project": names.project(cleaner.exact("project", line.project))}
    for name in _FREE_TEXT:
        if text := getattr(line, name, None):
            changes[name] = cleaner.text(name, text)
    for name in _IDENTITIES:
        if (text := getattr(line, name, None)) is not None:
            changes[name] = _identity(name, text, cleaner)
    line = structs.replace(line, **changes)
    match line:
        case MemoryLine():
            return _memory(line, cleaner)
        case FactLine():
            return _fact(line, cleaner)
        case LinkLine() if line.from_id == line.to_id:
            raise invalid("to_id", "is the same as `from_id`")
        case CheckoutLine():
            mark, declared, *gone_by = (cleaner.exact("mark", one) for one in (line.mark, line.declared, *line.names))
            return CheckoutLine(line.project, mark, declared, gone_by)
        case IdempotencyLine():
            _together(line, "body_hash", "memory")
    return line


def _memory(line: MemoryLine, cleaner: Cleaner) -> MemoryLine:
    _together(line, "dismissed_by", "dismissed_at")
    _together(line, "prompt", "prompt_id")
    _together(line, "request", "request_id")
    given = line.content.encode(errors="surrogatepass")
    if len(given) > limits.CONTENT_BYTES + _grown(line.content):
        raise too_large("content", limits.CONTENT_BYTES, "no service stores such a record")
    if line.checksum not in (None, sha256(given).hexdigest()):
        why = "does not match `content`, so the file is damaged; if you changed the text on purpose, remove `checksum`"
        raise invalid("checksum", why, "damaged")
    content = cleaner.text("content", line.content)
    if not content.strip():
        raise invalid("content", "is blank")
    track = names.slug("track", cleaner.exact("track", line.track))
    branch = names.branch(cleaner.exact("branch", line.branch))
    metadata = cleaner.json("metadata", line.metadata, limits.BODY_BYTES)
    return structs.replace(
        line,
        content=content,
        checksum=checksum_of(content),
        track=track,
        branch=branch,
        tags=tags.rebuild(tags.read(line.tags, cleaner), line.project, track, branch)[0],
        agent_id=names.agent(cleaner.exact("agent_id", line.agent_id)),
        metadata=cleaner.metadata(metadata, limits.METADATA_BYTES + _grown(jsontext.encode(metadata).decode())),
    )


def _fact(line: FactLine, cleaner: Cleaner) -> FactLine:
    _together(line, "verified_by", "verified_at")
    if (line.valid_to is None) == (line.memory is None):
        raise invalid("memory", "belongs to the current version alone; give either it or `valid_to`")
    if line.valid_to and line.valid_to <= line.valid_from:
        raise invalid("valid_to", "is not after `valid_from`")
    key = facts.key_of(cleaner.exact("key", line.key))
    value, secrets = facts.redacted_value(key, cleaner.json("value", line.value, limits.BODY_BYTES))
    cleaner.warn_of_secrets(key, secrets)
    earlier = [_verification(read(EarlierVerification, one), cleaner) for one in line.earlier_verifications or ()]
    return structs.replace(
        line,
        earlier_verifications=earlier or None,
        key=key,
        value=cleaner.json("value", value, limits.FACT_VALUE_BYTES + _grown(jsontext.encode(value).decode())),
        agent_id=names.agent(cleaner.exact("agent_id", line.agent_id)),
    )


def _verification(one: EarlierVerification, cleaner: Cleaner) -> dict[str, Any]:
    principal = _identity("principal", one.principal, cleaner)
    return {"principal": principal, "at": one.at, "note": cleaner.optional_text("note", one.note)}


def _identity(field: str, text: str, cleaner: Cleaner) -> str:
    if name := names.trimmed(cleaner.exact(field, text)):
        return name
    raise invalid(field, "is blank")


def _together(line: Entry, one: str, other: str) -> None:
    if (getattr(line, one) is None) != (getattr(line, other) is None):
        raise invalid(one, f"and `{other}` go together; give both or neither")


def _grown(text: str) -> int:
    """The most bytes that cleaning can have added to a text that was within its limit."""
    return sum(len(mark.encode()) for mark in _OUR_MARKS.findall(text))
