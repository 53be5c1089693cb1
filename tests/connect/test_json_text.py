import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.connect.json_text import parse, rewritten

_TEXT = st.text('a"\\/*,]} \né', max_size=4)
_VALUES = st.recursive(
    st.none() | st.integers() | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=8,
)
_OBJECTS = st.dictionaries(st.sampled_from("abc"), _VALUES)
_INDENTS = st.sampled_from([None, 2, "\t"])


@given(_OBJECTS, _OBJECTS, _INDENTS)
def test_any_change_gives_json_that_holds_the_new_value(old, new, indent):
    assert json.loads(rewritten(json.dumps(old, indent=indent), new)) == new


@given(_OBJECTS, _OBJECTS)
def test_comments_around_the_members_survive_any_change(old, new):
    members = ",".join(f" // before {name}\n{json.dumps(name)}: {json.dumps(old[name])}" for name in old)
    text = rewritten(f"/* top */ {{{members} // last\n}}", new)
    assert parse(text) == new
    assert all(comment in text for comment in ["/* top */", "// last", *(f"// before {name}" for name in old)])


@given(_OBJECTS, _VALUES, _INDENTS)
def test_adding_a_key_and_taking_it_away_restores_the_text(old, value, indent):
    text = json.dumps(old, indent=indent)
    assert rewritten(rewritten(text, old | {"new": value}), old) == text


def test_an_addition_follows_the_layout_and_respells_nothing():
    text = '{\r\n\t"url": "https://a/*b*/\\u00e9",\r\n\t"n": 1.10, // why\r\n}'
    expected = '{\r\n\t"url": "https://a/*b*/\\u00e9",\r\n\t"n": 1.10, // why\r\n\t"b": [\r\n\t\t1\r\n\t],\r\n}'
    assert rewritten(text, parse(text) | {"b": [1]}) == expected


def test_a_key_that_stands_twice_is_not_guessed_at():
    with pytest.raises(ValueError, match='"a" twice'):
        rewritten('{"a": 1, "a": 2}', {"a": 2, "b": 3})
