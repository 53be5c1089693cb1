import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.protocol import jsontext
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import Capture, CaptureBatch
from memory_service.protocol.reading import read, split_list
from memory_service.protocol.recall import Search
from memory_service.protocol.times import read_time

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3)
)
instants = st.integers(10**9, 4 * 10**9).map(lambda seconds: datetime.fromtimestamp(seconds, UTC))


@given(instants, st.integers(-14 * 60, 14 * 60))
def test_every_spelling_of_an_instant_is_that_instant(instant, offset):
    local, seconds = instant.astimezone(timezone(timedelta(minutes=offset))), int(instant.timestamp())
    spellings = [
        local.isoformat(),
        local.isoformat(" "),
        f"{instant:%Y-%m-%d %H:%M:%S}",
        f"{instant:%Y-%m-%dt%H:%M:%Sz}",
    ]
    assert {read_time(one) for one in (*spellings, seconds, str(seconds), seconds * 1000)} == {instant}


@pytest.mark.parametrize("text", ["03/04/2026", "3.4.26", "20260403"])
def test_a_date_that_reads_two_ways_is_refused(text):
    with pytest.raises(ValueError, match="ambiguous"):
        read_time(text)


@given(values)
def test_json_comes_back_as_it_was_sent(value):
    assert json.loads(jsontext.encode(jsontext.parse(json.dumps({"a": value}).encode()))) == {"a": value}


@given(st.sampled_from([Capture, Search]), st.data(), values)
def test_any_value_is_read_or_refused_by_its_field(shape, data, value):
    field = data.draw(st.sampled_from(shape.__struct_fields__))
    try:
        outcome = read(shape, {"content" if shape is Capture else "query": "x", field: value})
    except ServiceError as refusal:
        outcome = refusal
    assert isinstance(outcome, shape) or (outcome.status, field in outcome.detail) == (422, True)


@pytest.mark.parametrize(
    ("shape", "data", "detail"),
    [
        (Capture, {"content": ""}, "`content` is blank; send some text."),
        (Capture, {"content": "x", "supersedes": "0194f3c2"}, "`supersedes` is not an id; give the whole id"),
        (CaptureBatch, {"items": [{}] * 1001}, "`items` has over 1000 items; send fewer."),
        (Search, {"query": "x" * 64_001}, "`query` is over 64000 characters; shorten it."),
        (Search, {"query": "x", "limit": 201}, "`limit` must be at most 200."),
        (Search, {"query": "x", "limit": 0}, "`limit` must be at least 1."),
    ],
)
def test_a_value_out_of_bounds_is_refused_with_its_fix(shape, data, detail):
    with pytest.raises(ServiceError, match=detail):
        read(shape, data)


def test_a_number_does_not_turn_a_json_list_into_text_with_commas():
    assert split_list('["release", 2026]') == ["release", "2026"]
