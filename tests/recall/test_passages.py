from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from memory_service.recall.passages import OF_THE_TURN, PASSAGE_CHARS, PLACES, conclusion_of, passages_in
from memory_service.recall.words import query_words, word_list

PIECES = ["word ", ". ", "\n\n", "\r\n", " " * 400, "备份", "。", "x" * 900, "\n## Heading\n", "\n```\n", "| a | b |\n"]
texts = st.builds(lambda pieces, times: "".join(pieces) * times, st.lists(st.sampled_from(PIECES)), st.integers(1, 20))


def cut(text):
    return [text[start:stop] for start, stop in passages_in(text)]


@given(texts)
def test_passages_are_in_order_short_and_leave_out_only_white_space(text):
    spans = passages_in(text)
    assert all(0 <= stop - start <= PASSAGE_CHARS for start, stop in spans)
    assert all(stop <= start for (_, stop), (start, _) in pairwise(spans))
    assert "".join("".join(cut(text)).split()) == "".join(text.split())


def test_a_heading_starts_a_passage_but_a_comment_in_code_does_not():
    body = "The worker takes one job at a time.\n" * 9
    assert [one.split("\n")[0] for one in cut(f"## Cause\n{body}## Fix\n{body}## Risks\n{body}")] == [
        "## Cause",
        "## Fix",
        "## Risks",
    ]
    assert "# Fix" in cut(f"```sh\n{body}# Fix\n{body}```\n{body}")[0]


def test_prose_is_cut_after_a_sentence_in_any_script():
    assert all(one.rstrip().endswith("here.") for one in cut("This sentence ends here. " * 200))
    assert all(one.endswith("。") for one in cut("数据库备份每晚运行。" * 200))


def test_the_conclusion_of_a_long_paragraph_is_its_last_sentences():
    conclusion = "So the queue moves to advisory locks next week. Thanks."
    text = "Some filler goes here. " * 20 + conclusion
    assert text[slice(*conclusion_of(text, passages_in(text)[-1]))] == conclusion


@given(st.integers(0, 15_000), st.integers(0, 300))
def test_a_word_list_knows_the_place_of_each_word(before, after):
    text = "hay " * before + "needle " + "hay " * after
    words = word_list(text, "thread")
    places = dict(zip(words.terms, words.places, strict=True))
    needle, thread = (sum(places.get(term, 0) for term in word.terms) for word in query_words("needles thread"))
    assert needle == 1 << next(n for n, passage in enumerate(cut(text)) if "needle" in passage) % PLACES
    assert thread == 1 << OF_THE_TURN
