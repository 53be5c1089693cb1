"""The readers, which need no service."""

import codecs
import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.ingest import files
from memory_service.ingest.dates import read_date
from memory_service.ingest.files import decode, read_text
from memory_service.ingest.job import Unreadable
from memory_service.ingest.markdown.documents import document_of, front_matter_of
from memory_service.ingest.markdown.sections import sections_of
from memory_service.ingest.rows import rows_of
from tests.support.files import write

WESTERN = "# Migração\n\nA fila — “cobrança” — custa 5 €, à noite.\n"
WORDS = st.lists(st.sampled_from("queue lock café 备份 pool retry".split()), min_size=1, max_size=4).map(" ".join)
MARKUP = st.lists(
    st.sampled_from(
        [*"# ## --- +++ === ``` [[ ]] [a](b) <!-- --> > - tags: title: date: [ ] | = a é".split(), " ", "\n"]
    )
    | st.sampled_from(["\n", "\n---\n", "\n# ", "\t", "\x00"])
).map("".join)
VALUES = st.dictionaries(st.text(max_size=5), st.text(max_size=9) | st.lists(st.fixed_dictionaries({"a": st.none()})))


def document(folder, name, text):
    warnings = []
    return document_of(write(folder, {name: text}) / name, text, lambda *said: warnings.append(said)), warnings


@given(
    st.lists(WORDS, min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_unicode_encoding_and_line_end_gives_the_same_text(lines, encoding, line_end):
    lines = ["# A note", *lines]
    assert decode(line_end.join(lines).encode(encoding)) == ("\n".join(lines), False)


@pytest.mark.parametrize("text", [WESTERN, "café", "# Café\n", "naïve", "it’s", "5 €", "£5", "20°C", "© ® ™", "É"])
def test_even_a_short_text_is_the_same_however_it_was_saved_and_a_guess_is_told(text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        assert decode(text.encode(encoding)) == (text, encoding == "cp1252")


@pytest.mark.parametrize("text", ["\x1b[31mfailed\x1b[0m café au lait\n" * 3, '\x1e{"a": 1}\n\x1e{"a": 2}\n'])
def test_terminal_colours_and_record_separators_are_text(text):
    assert decode(text.encode()).text == decode(text.encode("cp1252")).text == text


def test_an_accent_far_into_a_file_counts():
    text = "word " * 60_000 + "café\n"
    assert decode(text.encode("cp1252")).text == decode(text.encode()).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Очередь платежей", "cp1251"),
        ("数据库备份", "gbk"),
        ("バックアップ", "shift_jis"),
        ("한국어 메모입니다", "euc_kr"),
    ],
)
def test_another_code_page_is_refused_until_it_is_named(text, encoding):
    data = f"# Note\n{text}".encode(encoding)
    with pytest.raises(Unreadable, match="--encoding"):
        decode(data)
    assert decode(data, encoding).text.endswith(text)
    assert decode(text.encode(), encoding).text == text


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.md", bytes(range(256)) * 4, "not a text file"),
        ("a.md", codecs.BOM_UTF16_LE + "cut".encode("utf-16-le")[:-1], "not valid UTF-16"),
        ("a.md.gz", gzip.compress(b"word " * 99, mtime=0)[:-9], "not a whole gzip"),
        ("a.md.gz", gzip.compress(b" " * (3 << 20), mtime=0), "over 2 MiB"),
    ],
    ids=["binary", "cut", "cut-gzip", "huge"],
)
def test_what_is_not_text_says_why(tmp_path, monkeypatch, name, data, cause):
    monkeypatch.setattr(files, "MOST_BYTES", 2 << 20)
    with pytest.raises(Unreadable, match=cause):
        read_text(write(tmp_path, {name: data}) / name)


@given(st.binary())
def test_any_bytes_give_storable_text_or_a_message(data):
    try:
        text = decode(data).text
    except Unreadable:
        return
    assert b"\r" not in text.encode()


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%B %d, %Y", "%d %b %Y", "%d-%b-%Y", "%a, %d %b %Y", "%Y%m%d"]
    ),
    st.sampled_from([" %H:%M:%S", "T%H:%M:%SZ", " %I:%M:%S %p", " %H:%M:%S GMT", " %H:%M:%S +0000"]),
)
def test_a_date_is_the_same_in_every_spelling(moment, day, clock):
    assert read_date(moment.strftime(day + clock)) == moment.replace(microsecond=0)
    assert read_date(moment.strftime(day)).date() == moment.date()


def test_a_date_that_could_be_two_days_is_refused():
    assert read_date("25/12/2026") == read_date("12/25/2026") == read_date("December 25th, 2026")
    for written, cause in {"03/04/2026": "ambiguous", "31/02/2026": "not a real", "soon": "not a time"}.items():
        with pytest.raises(ValueError, match=cause):
            read_date(written)


@pytest.mark.parametrize("written", ["March 2026", "25 March", "14:30", "Monday", "25/12/26", "25 Dec 2026 14:30 IST"])
def test_no_missing_part_of_a_date_is_guessed(written):
    with pytest.raises(ValueError, match="write it as"):
        read_date(written)


@pytest.mark.parametrize("written", ["Wed Mar 04 2026 14:30:00 GMT+0200", "2026/03/04 12:30", "2026年3月4日 12:30"])
def test_offsets_and_a_leading_year_are_read_as_written(written):
    assert read_date(written) == datetime(2026, 3, 4, 12, 30, tzinfo=UTC)


@given(st.lists(VALUES, min_size=1, max_size=5))
def test_every_layout_of_json_gives_the_same_rows(values):
    for text in (
        json.dumps(values),
        json.dumps(values, indent=2),
        f"```json\n// exported\n{json.dumps(values, indent=2)}\n```",
        json.dumps({"items": values}, indent=1),
        "\n\n".join(json.dumps(value, ensure_ascii=False) for value in values),
        "\n".join(json.dumps(value, indent=2) for value in values),
    ):
        assert [(row.value, row.fault) for row in rows_of(text)] == [(value, None) for value in values]


@given(st.lists(VALUES, min_size=1, max_size=5), st.data())
def test_a_line_that_was_cut_anywhere_is_named_and_stops_no_other(values, data):
    lines = [json.dumps(value) for value in values]
    broken = data.draw(st.integers(0, len(lines) - 1))
    lines[broken] = lines[broken][: data.draw(st.integers(1, len(lines[broken]) - 1))]
    rows = list(rows_of("\n".join(lines)))
    assert [row.line for row in rows if row.fault] == [broken + 1]
    assert [row.value for row in rows if not row.fault] == values[:broken] + values[broken + 1 :]


def test_a_broken_item_of_an_indented_list_is_named_by_its_own_line():
    text = json.dumps([{"n": 1}, {"n": 2, "more": [{"m": 0}]}, {"n": 3}], indent=2).replace("2,", "two,")
    assert [row.value or (row.line, row.fault) for row in rows_of(text)] == [
        {"n": 1},
        (6, "This is not JSON: expecting value at column 10."),
        {"n": 3},
    ]
    assert [row.value for row in rows_of('[{"n": 1}, {"n": two}, {"n": 3}]')] == [{"n": 1}, None, {"n": 3}]
    assert "never closed" in list(rows_of('[{"n": 1},\n'))[-1].fault


@given(st.lists(st.tuples(st.integers(1, 6), WORDS, WORDS), max_size=8))
def test_each_text_lands_under_the_path_of_its_headings(outline):
    text = "".join(f"{'#' * level} {title}\n\n{body}\n" for level, title, body in outline)
    sections = sections_of(text)
    assert [(one.line, one.body) for one in sections] == [(3 * n + 1, body) for n, (*_, body) in enumerate(outline)]
    for number, section in enumerate(sections):
        above = outline[: number + 1]
        path = [title for n, (level, title, _) in enumerate(above) if all(level < later[0] for later in above[n + 1 :])]
        assert list(section.headings) == path


@given(MARKUP)
def test_any_markup_is_read_and_no_section_is_blank(text):
    read = document_of(Path(__file__), text, lambda *_: None)
    assert all(one.body or one.headings for one in read.sections)
    assert [one.line for one in read.sections] == sorted(one.line for one in read.sections)


def test_only_real_headings_split_and_only_real_links_count():
    text = (
        "Before.\n\nTitle\n=====\n## *The* `pool` {#size}\n```sh\n# a comment [[no]]\n\n\nls\n```\n> # quoted\n\n\n"
        "`[[no]]` [[Note#Part|label]] [a][ref] [b](https://example.org/a.md) ![c](c.png) <!-- [d](d.md) -->\n"
        "##\xa0Never deploy on Friday\n[ref]: ../My%20Page.md#top\n"
    )
    before, pool, rule = sections_of(text)
    assert (before.headings, before.body) == ((), "Before.")
    assert (pool.headings, pool.anchors) == (("Title", "The pool"), ["title", "thepool", "size"])
    assert pool.links == ["../My Page.md#top", "[[Note#Part]]"]
    assert "[[no]]\n\n\nls\n```\n> # quoted\n\n`" in pool.body
    assert rule.headings == ("Title", "Never deploy on Friday")


@pytest.mark.parametrize(
    "block",
    [
        "---\ntags: [no, '1.10']\n---",
        "\n---  \nTags:\n\t- no\n\t- 1.10\n...",
        "---\ntags: no, 1.10\n---",
        "---\ntags:\xa0[no,\xa01.10]\n---",
        "---\ntag: no 1.10\n---",
        "---\ntags: #no #1.10\n---",
        '+++\ntags = ["no", "1.10"]\n+++',
    ],
)
def test_tags_are_read_however_they_are_written(tmp_path, block):
    read, warnings = document(tmp_path, "a.md", f"{block}\nText.")
    assert (read.tags, [one.body for one in read.sections], warnings) == (["no", "1.10"], ["Text."], [])


def test_prose_between_two_rules_is_not_front_matter():
    assert front_matter_of("---\nJust a thought.\n---\nText.").lines == 0


def test_faults_of_front_matter_name_their_line_and_lose_no_text(tmp_path):
    read, warnings = document(tmp_path, "a.md", "---\ntitle: A\ntags: [db\n---\n# Pool\nTwenty.")
    assert [(line, "not YAML" in message) for line, message in warnings] == [(3, True)]
    assert [("tags: [db" in one.body, one.headings) for one in read.sections] == [(True, ()), (False, ("Pool",))]
    read, warnings = document(tmp_path, "a.md", "---\ntags: db\ndate: 03/04/2026\n---\nText.")
    assert [(line, "'03/04/2026' is ambiguous" in message) for line, message in warnings] == [(3, True)]
    assert (read.tags, read.date) == (["db"], None)


@pytest.mark.parametrize(
    ("name", "top", "types"),
    [
        ("guide.md", "", "reference reference reference"),
        ("sub/CLAUDE.md", "", "convention convention convention"),
        ("note.md", "---\ntype: Lesson\n---\n", "lesson lesson lesson"),
        ("docs/adr/0003-locks.md", "", "reference reference decision"),
        ("docs/adr/template.md", "", "reference reference reference"),
        ("docs/adr/0003-locks.md", "---\nstatus: superseded by 0007\n---\n", "reference reference reference"),
    ],
)
def test_only_instructions_and_decisions_in_force_rank_above_reference(tmp_path, name, top, types):
    read, _ = document(tmp_path, name, f"{top}# Locks\nDate: 3 March 2026\n## Context\nRaces.\n## Decision\nLock.")
    assert [read.thought_type(one) for one in read.sections] == types.split()
    assert ("Decision (superseded)" in read.content(read.sections[2], name)) == ("superseded" in top)
    assert (read.date == datetime(2026, 3, 3, tzinfo=UTC)) == ("0003" in name)
