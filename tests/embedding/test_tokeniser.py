"""Our tokenising is held to the `tokenizers` library's."""

from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from memory_service.embedding.files import locate
from memory_service.embedding.onnx_engine.tokeniser import Tokeniser, convert_tokeniser

pytestmark = pytest.mark.slow

WINDOW = 24
MODELS = ["sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"]

fragments = st.sampled_from(
    ["migração ", "数据库备份", "ERR_CONN_42", "한국어", "ภาษาไทย", "ﷺ", "🙂", "\U000f0000", " ", "\n", "</s>", "[SEP]"]
)
texts = st.lists(fragments | st.text(max_size=10), max_size=10).map("".join)


@pytest.fixture(scope="module", params=MODELS, ids=["wordpiece", "unigram"])
def both(request: pytest.FixtureRequest, model_cache: Path) -> tuple[Tokeniser, Tokenizer]:
    source = (locate(request.param, "onnxruntime", model_cache) / "tokenizer.json").read_text(encoding="utf-8")
    library = Tokenizer.from_str(source)
    library.no_padding()
    return Tokeniser(convert_tokeniser(source), WINDOW, lower_case=False), library


@settings(derandomize=True, max_examples=300, deadline=None)
@given(text=texts)
@example(text="internationalisation" * 10)
def test_a_text_gets_the_librarys_ids(both: tuple[Tokeniser, Tokenizer], text: str) -> None:
    ours, library = both
    library.no_truncation()
    assert ours.ids(text) == library.encode(text, add_special_tokens=False).ids


@settings(derandomize=True, deadline=None)
@given(lengths=st.lists(st.integers(1, WINDOW - 1), min_size=1, max_size=2))
def test_texts_are_framed_and_cut_as_the_library_does(both: tuple[Tokeniser, Tokenizer], lengths: list[int]) -> None:
    ours, library = both
    library.enable_truncation(WINDOW)
    parts = [" ".join([word] * length) for word, length in zip(["one", "two"], lengths, strict=False)]
    framed, expected = ours.frame(*map(ours.ids, parts)), library.encode(*parts)
    assert (framed.ids, framed.segments) == (expected.ids, expected.type_ids)
