"""The reader of exports: what it accepts, and what it says of the rest."""

import gzip
import json
from datetime import UTC, datetime
from uuid import UUID

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from memory_service.capture.pipeline import prepare
from memory_service.protocol import jsontext
from memory_service.protocol.archive import MemoryLine
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import Capture
from memory_service.service.archive.importing import memory_of
from memory_service.service.archive.reader import LINE_CHARS, Reader
from tests.support.stores import file_of

ID, OTHER_ID, AT = str(UUID(int=1)), str(UUID(int=2)), "2026-03-01T00:00:00Z"
HEADER, END = {"type": "header", "format": "memory-service-export", "version": 1}, {"type": "end"}
PLACED = {"project": "shop", "kind": "durable_memory", "tier": "durable", "basis": "default", "reason": "none fitted"}
WRITER = {"agent_id": "planner", "principal": "local"}
MEMORY = {"type": "memory", "id": ID, "content": "Café 支付", "tier_chosen": False, "tags": [], "metadata": {}}
MEMORY |= PLACED | WRITER | {"occurred_at": AT, "created_at": AT}
OUTCOME = {"type": "outcome", "project": "shop", "memory": ID, "result": "success", "principal": "local", "at": AT}
FACT = {"type": "fact", "project": "shop", "key": "port", "version": 1, "value": 1, "evidence": [], "valid_from": AT}
FACT |= WRITER | {"memory": OTHER_ID}
LINK = {"type": "link", "project": "shop", "from_id": ID, "to_id": OTHER_ID, "relation": "relates_to", "created_at": AT}
LINES = [HEADER, MEMORY, OUTCOME, FACT, LINK, END]
TEXT = "".join(f"{json.dumps(json.loads(line), ensure_ascii=False)}\n" for line in file_of(LINES).splitlines())


def entries(export, piece_bytes=1 << 16):
    reader, found = Reader(), []
    for start in range(0, len(export), piece_bytes):
        found += reader.entries(export[start : start + piece_bytes])
    return [*found, *reader.entries(b"", last=True)]


def refusal(export):
    with pytest.raises(ServiceError) as raised:
        entries(export)
    return raised.value


@given(
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    ends_with_newline=st.booleans(),
    piece_bytes=st.integers(1, 300),
)
def test_a_file_reads_the_same_however_it_was_saved_and_sent(encoding, newline, ends_with_newline, piece_bytes):
    text = (TEXT if ends_with_newline else TEXT.rstrip()).replace("\n", newline)
    found = entries(text.encode(encoding), piece_bytes)
    assert found == entries(file_of(LINES))
    assert found[0].content == "Café 支付"


def test_a_file_cut_at_any_byte_is_refused():
    export = TEXT.rstrip().encode()
    codes = {refusal(export[:size]).code for size in range(export.index(b"\n"), len(export))}
    assert codes == {"cut_off"}


@pytest.mark.parametrize(
    ("export", "code", "words"),
    [
        (b'{"content": "a capture"}\n', "not_an_export", "Line 1: "),
        (gzip.compress(TEXT.encode()), "unreadable", "compressed"),
        (TEXT.encode("cp1252", "replace"), "unreadable", "Line 2: It is not UTF-8"),
        (TEXT.replace('"outcome",', '"outcome"').encode(), "unreadable", "Line 3: It is not valid JSON"),
        (TEXT.encode() * 2, "invalid", "Line 7: There is more after"),
        (b"".join(line for line in file_of(LINES).splitlines(True) if b"link" not in line), "damaged", "lost"),
        (file_of([HEADER | {"version": 3, "new": 1}, END]), "unsupported_version", "upgrade"),
        (file_of([HEADER, MEMORY | {"projcet": "x"}, END]), "unknown_field", "did you mean `project`"),
        (file_of([HEADER, MEMORY | {"checksum": "0" * 64}, END]), "damaged", "Line 2: `checksum`"),
        (file_of([HEADER, MEMORY | {"content": "x" * (2**20 + 1)}, END]), "too_large", "`content`"),
        (file_of([HEADER, MEMORY | {"metadata": {"a": "x" * 2**14}}, END]), "too_large", "`metadata`"),
        (file_of([HEADER, MEMORY | {"created_at": "03/04/2026"}, END]), "invalid", "ambiguous"),
        (file_of([HEADER, OUTCOME, MEMORY, END]), "invalid", "in their order"),
        (file_of([HEADER, FACT, FACT | {"version": 2}, END]), "invalid", "does not follow"),
        (file_of([HEADER, FACT | {"memory": None}, END]), "invalid", "`valid_to`"),
        (file_of([HEADER, LINK | {"to_id": ID}, END]), "invalid", "`to_id`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_line_and_the_cause(export, code, words):
    error = refusal(export)
    assert error.code == code
    assert words in error.detail


def test_a_line_without_end_is_refused_before_more_of_it_is_held():
    reader, piece = Reader(), b"x" * 2**20
    for _ in range(LINE_CHARS // len(piece)):
        assert not list(reader.entries(piece))
    with pytest.raises(ServiceError, match="Line 1: It is over"):
        list(reader.entries(piece))


_TEXT = st.text(st.characters() | st.sampled_from("\x00\ud800"), max_size=12)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_TEXT, inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("number", range(len(LINES) - 1))
@given(data=st.data(), value=_JSON)
def test_any_value_in_any_field_is_refused_or_made_storable(number, data, value):
    lines = [*LINES]
    lines[number] = lines[number] | {data.draw(st.sampled_from(sorted(lines[number]))): value}
    try:
        found = entries(file_of(lines))
    except ServiceError as error:
        status, stored = error.status, error.detail.encode()
    else:
        status, stored = 200, jsontext.encode(found)
    assert status in (200, 400, 422)
    assert b"\\u0000" not in stored


_SECRETS = [
    "postgres://app:kW7vq2Lx@db/x",
    "password=",
    "hunter2x9",
    "Bearer ",
    "token: ",
    "[REDACTED:",
    " ",
    "\n",
    '"',
]
_RISKY = st.lists(_TEXT | st.sampled_from(_SECRETS), min_size=1, max_size=5).map("".join)


@given(content=_RISKY, source=_RISKY, tag=_RISKY, value=_RISKY, name=_TEXT)
def test_whatever_capture_stores_passes_unchanged(content, source, tag, value, name):
    names = dict.fromkeys(["project", "track", "branch", "agent_id", "principal", "session_id"], name)
    capture = Capture(content, source=source, tags=[tag], metadata={"a": value}, **names)
    try:
        memory = prepare(capture, memory_id=UUID(ID), now=datetime.now(UTC), principal="local").memory
    except ServiceError:
        assume(False)
    fields = json.loads(jsontext.encode(memory))
    line = {name: fields[name] for name in MemoryLine.__struct_fields__ if name in fields} | fields["placement"]
    (entry,) = entries(file_of([HEADER, MEMORY | line, END]))
    assert memory_of(entry) == memory
