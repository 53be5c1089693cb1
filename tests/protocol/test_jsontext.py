import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from memory_service.protocol import jsontext

TEXTS = st.text('\\",[{a', max_size=6)
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner))


def separators_in(value):
    if isinstance(value, str):
        return 0
    return max(len(value), 1) + sum(map(separators_in, value.values() if isinstance(value, dict) else value))


@given(VALUES, st.integers(1, 9))
def test_values_are_counted_outside_strings_only_wherever_a_step_ends(value, step):
    body, count = json.dumps(value).encode(), separators_in(value)
    with patch.object(jsontext, "_STEP_BYTES", step):
        assert (jsontext.has_more_values(body, count - 1), jsontext.has_more_values(body, count)) == (True, False)
