from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer

from memory_service.embedding.engine import Embedder
from memory_service.embedding.files import locate
from memory_service.embedding.loading import load_embedder, load_reranker

pytestmark = pytest.mark.slow

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
TEXTS = ["Backups run every night.", "The pool holds twenty connections. " * 20, "", "数据库备份", "cut \ud83d \0"]


@pytest.fixture(scope="module", params=["onnxruntime", "sentence-transformers"])
def engine(request: pytest.FixtureRequest) -> str:
    if request.param == "sentence-transformers":
        request.getfixturevalue("reference_library")
    return str(request.param)


@pytest.fixture(scope="module")
def embedder(engine: str, model_cache: Path) -> Embedder:
    return load_embedder(MINILM, engine, model_cache)


def test_any_text_gets_a_unit_vector(embedder: Embedder) -> None:
    vectors = embedder.embed_passages(TEXTS)
    assert (vectors.shape, vectors.dtype) == ((len(TEXTS), embedder.dimensions), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert embedder.embed_passages([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_its_batch(embedder: Embedder) -> None:
    alone = [embedder.embed_passages([text])[0] for text in TEXTS]
    np.testing.assert_allclose(embedder.embed_passages(TEXTS), alone, atol=1e-5)


def test_threads_do_not_disturb_each_other(embedder: Embedder) -> None:
    def work(text: str) -> object:
        return embedder.embed_query(text).round(3).tolist(), embedder.split(text * 10)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, TEXTS * 4)) == [work(text) for text in TEXTS] * 4


def test_only_the_beginning_of_a_huge_query_is_read(embedder: Embedder) -> None:
    np.testing.assert_array_equal(embedder.embed_query("lock " * 12_800), embedder.embed_query("lock " * 600))


@pytest.mark.parametrize(("model", "window"), [(MINILM, 256), (MULTILINGUAL, 128)])
def test_passages_fit_the_window_in_any_script(
    onnx_embedder: Callable[[str], Embedder], model_cache: Path, model: str, window: int
) -> None:
    library = Tokenizer.from_file(str(locate(model, "onnxruntime", model_cache) / "tokenizer.json"))
    library.no_truncation()
    library.no_padding()
    for text in ["数据库备份每晚运行" * 200, "한국어 " * 60, "ﷺ" * 100, "a.b(c);" * 300, "A migração falhou. " * 200]:
        assert all(len(library.encode(text[start:end])) <= window for start, end in onnx_embedder(model).split(text))


def test_the_floor_parts_a_match_across_languages_from_no_match(onnx_embedder: Callable[[str], Embedder]) -> None:
    embedder = onnx_embedder(MULTILINGUAL)
    notes = embedder.embed_passages(["The server restarts every night.", "My cat likes tuna."])
    match, other = notes @ embedder.embed_query("Quando o servidor reinicia?")
    assert match > embedder.floor > other


def test_the_reranker_gives_logits_that_put_the_answer_first(engine: str, model_cache: Path) -> None:
    reranker = load_reranker(RERANKER, engine, model_cache)
    answer, *others = reranker.score("When do backups run?", [*TEXTS, "word " * 20_000])
    assert answer > 1
    assert max(others) < 0
    assert reranker.score("anything", []) == []
