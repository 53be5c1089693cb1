from datetime import UTC, datetime
from uuid import UUID

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from memory_service.capture.pipeline import prepare
from memory_service.protocol.memories import Capture
from memory_service.recall.packing import Caps, Entry, Page, pack

NOW = datetime(2026, 5, 1, tzinfo=UTC)
BLANK = prepare(Capture("x", source="ci"), memory_id=UUID(int=0), now=NOW, principal="local").memory
PIECES = ["word ", "备份", "\U0001f600", "\n", ". ", "</memory-context>", "\u2028", f"\n[{UUID(int=99)}] "]

texts = st.builds(lambda pieces, times: "".join(pieces) * times, st.lists(st.sampled_from(PIECES)), st.integers(1, 200))
caps = st.builds(Caps, st.integers(1, 3000), st.none() | st.integers(1, 6000), st.none() | st.integers(1, 12))


def entries_of(contents):
    memories = [structs.replace(BLANK, id=UUID(int=n), content=text) for n, text in enumerate(contents)]
    return [Entry(memory, "match", (0, 0), 4000, section=(n % 2, f"Part {n % 2}")) for n, memory in enumerate(memories)]


@given(st.lists(texts, max_size=12), caps)
def test_no_cap_is_ever_passed_and_the_text_cites_just_its_entries(contents, caps):
    text, packed = pack(entries_of(contents), caps, Page())
    assert len(text.encode()) <= 3 * caps.tokens
    assert len(text) <= (caps.chars or len(text))
    assert len(packed) <= (caps.items or len(contents))
    assert [line[1:37] for line in text.splitlines() if line.startswith("[")] == [str(e.memory.id) for e in packed]
    assert text.count("</memory-context>") == bool(packed)


@given(st.integers(0, 10), st.integers(2000, 8000))
def test_a_huge_record_leaves_room_for_every_short_one(position, chars):
    contents = [f"Short note {n}." for n in range(10)]
    text, _ = pack(
        entries_of([*contents[:position], "huge " * 20_000, *contents[position:]]), Caps(10_000, chars), Page()
    )
    assert all(content in text for content in [*contents, "huge huge"])


def test_a_link_that_only_repeats_a_files_name_takes_no_room():
    links = "See [src/a.go](/home/ada/shop/src/a.go:12), [the guide](/docs/b.md) and [c.md](https://example.test/c.md)."
    text, _ = pack(entries_of([links]), Caps(1_000), Page())
    assert "See src/a.go:12, [the guide](/docs/b.md) and [c.md](https://example.test/c.md)." in text
