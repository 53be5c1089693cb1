from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_service.embedding.passages import split


def words(text: str) -> int:
    return len(text.split())


def utf8_bytes(text: str) -> int:
    return len(text.encode())


def passages(text: str, limit: int) -> list[str]:
    return [text[start:end] for start, end in split(text, words, limit)]


fragments = st.sampled_from(["word ", ". ", "\n\n", "\n", " " * 30, "备份", "。", "x" * 40, "ﷺ"]) | st.text(max_size=8)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(fragments, max_size=120).map("".join), st.integers(4, 60), st.booleans())
def test_passages_are_in_order_cover_the_text_and_fit(text: str, limit: int, dense: bool) -> None:
    count = utf8_bytes if dense else words
    spans = split(text, count, limit)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(count(text[start:end]) <= limit for start, end in spans)
    for (start, end), (next_start, next_end) in pairwise(spans):
        assert start < next_start <= end <= next_end


@pytest.mark.parametrize("text", ["", " ", "Pool size is 20.", "数据库备份每晚运行"])
def test_a_short_text_is_one_passage_and_is_not_tokenised(text: str) -> None:
    assert split(text, lambda _: pytest.fail("tokenised"), 400) == [(0, len(text))]


def test_paragraphs_are_kept_whole_when_they_fit() -> None:
    paragraph = "It is so. " * 9 + "End.\n\n"
    assert passages(paragraph * 4, 30)[:4] == [paragraph] * 4


def test_passages_end_with_a_sentence_and_overlap_a_little() -> None:
    text = "".join(f"Sentence {number} is here. " for number in range(500))
    assert all(passage.startswith("Sentence") and passage.endswith("here. ") for passage in passages(text, 100))
    assert 1 < sum(map(len, passages(text, 100))) / len(text) < 1.2


def test_chinese_is_cut_after_its_full_stops() -> None:
    text = "数据库备份每晚运行。" * 200
    assert all(text[end - 1] == "。" for _, end in split(text, len, 100))


def test_the_conclusion_of_a_long_text_is_a_passage_of_its_own() -> None:
    conclusion = "So the queue moves to advisory locks next week. Thanks."
    assert passages("Some filler goes here. " * 300 + conclusion, 100)[-1] == conclusion


@pytest.mark.parametrize("unit", ["a", " ", "\n", ". ", "备", "Some words here. ", "备" * 300 + " " * 3000], ids=len)
def test_a_large_text_is_tokenised_only_a_few_times_over(unit: str) -> None:
    text = unit * ((1 << 20) // len(unit))
    counted = []

    def count(passage: str) -> int:
        counted.append(len(passage))
        return len(passage) - passage.count(" ")

    split(text, count, 400)
    assert sum(counted) < 3 * len(text)
