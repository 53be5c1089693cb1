import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.frameworks import parts
from memory_service.protocol.context import OPENING_LINE

pytestmark = pytest.mark.slow

texts = st.lists(st.text() | st.sampled_from([OPENING_LINE, "\n", "QUJD" * 20])).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=20,
)


@given(st.dictionaries(st.text(), values, max_size=4))
def test_a_value_that_was_cut_is_joined_as_it_was(value):
    before = json.dumps(value)
    with patch.object(parts, "_PART_BYTES", 40), patch.object(parts, "TEXT_CHARS", 30):
        assert json.dumps(parts.joined(list(parts.cut(value)))) == before
