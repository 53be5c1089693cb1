from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.embedding.embedder import split_to_fit

fragments = st.sampled_from(["word ", ". ", "\n\n", " " * 30, "备份", "。", "x" * 40, "ﷺ"]) | st.text(max_size=8)


@given(st.lists(fragments, max_size=60).map("".join), st.integers(4, 60), st.booleans())
def test_spans_are_in_order_cover_the_text_and_fit(text, limit, dense):
    def count(text):
        return len(text.encode() if dense else text.split())

    spans = split_to_fit(text, count, limit)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(count(text[start:stop]) <= limit for start, stop in spans)
    assert all(stop == start for (_, stop), (start, _) in pairwise(spans))


@pytest.mark.parametrize("text", ["", " ", "Pool size is 20.", "数据库备份每晚运行"])
def test_a_short_text_is_not_tokenised(text):
    assert split_to_fit(text, lambda _: pytest.fail("tokenised"), 400) == [(0, len(text))]
