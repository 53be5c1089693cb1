import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pytest

from memory_service.embedding.engine import Embedder, ModelError
from memory_service.embedding.files import read_profile
from memory_service.embedding.loading import load_embedder, load_reranker

pytestmark = pytest.mark.slow

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ONNX = "onnxruntime"
MakeFolder = Callable[..., Path]
MAX_POOLING = {"1_Pooling/config.json": {"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}}

WARM_START = """
import pathlib, sys
from memory_service.embedding.loading import load_embedder

sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
load_embedder(sys.argv[1], "onnxruntime", pathlib.Path(sys.argv[2])).embed_query("hello")
print(sorted({"huggingface_hub", "onnx", "torch"} & set(sys.modules)))
"""


@pytest.fixture
def no_network(monkeypatch: pytest.MonkeyPatch, model_folder: MakeFolder) -> None:
    """Cuts the network, once `model_folder` has put MiniLM in the hub's cache."""

    def unreachable(*_: object, **__: object) -> NoReturn:
        raise ConnectionError("unreachable")

    monkeypatch.setattr("huggingface_hub.model_info", unreachable)


def test_a_warm_start_needs_no_network_and_no_build_tools(
    onnx_embedder: Callable[[str], Embedder], model_cache: Path
) -> None:
    onnx_embedder(MINILM)
    assert subprocess.check_output([sys.executable, "-c", WARM_START, MINILM, model_cache], text=True) == "[]\n"


@pytest.mark.usefixtures("no_network")
def test_a_copied_hub_cache_serves_without_the_network(tmp_path: Path) -> None:
    assert load_embedder(MINILM, ONNX, tmp_path).dimensions == 384


@pytest.mark.usefixtures("no_network")
def test_a_failed_download_names_cause_and_fix(tmp_path: Path) -> None:
    with pytest.raises(ModelError, match=r"example/absent could not be downloaded.*unreachable.*folder"):
        load_embedder("example/absent", ONNX, tmp_path)


def test_a_copy_in_a_folder_is_the_same_model(
    onnx_embedder: Callable[[str], Embedder], model_folder: MakeFolder, model_cache: Path
) -> None:
    copy, original = load_embedder(str(model_folder()), ONNX, model_cache), onnx_embedder(MINILM)
    assert (copy.identity, copy.floor) == (original.identity, original.floor)


def test_identity_follows_pooling_and_prompts(model_folder: MakeFolder, tmp_path: Path) -> None:
    changes = [{}, MAX_POOLING, {"config_sentence_transformers.json": {"prompts": {"document": "note: "}}}]
    folders = [model_folder(change, name=str(number)) for number, change in enumerate(changes)]
    assert len({read_profile("model", folder, tmp_path / "cache").identity for folder in folders}) == len(changes)


def test_identity_notices_new_weights_of_the_same_size(tmp_path: Path) -> None:
    identities = set()
    for filler in (b"a", b"b"):
        (tmp_path / "new").write_bytes(filler * 2_000_000)
        (tmp_path / "new").replace(tmp_path / "model.safetensors")
        identities.add(read_profile("model", tmp_path, tmp_path / "cache").identity)
    assert len(identities) == 2


def test_e5_gets_the_prefixes_that_its_files_omit(model_folder: MakeFolder, tmp_path: Path) -> None:
    profile = read_profile("intfloat/e5-small-v2", model_folder(), tmp_path / "cache")
    assert (profile.query_prompt, profile.passage_prompt) == ("query: ", "passage: ")


def test_racing_loads_build_one_graph_and_a_lost_file_is_built_again(model_folder: MakeFolder, tmp_path: Path) -> None:
    folder, cache = str(model_folder()), tmp_path / "cache"

    def vector(_: int = 0) -> Any:
        return load_embedder(folder, ONNX, cache).embed_query("hello")

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(vector, range(2))
    [graph] = cache.rglob("graph.onnx")
    graph.unlink()
    np.testing.assert_array_equal([first, second], [vector()] * 2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"config.json": {"model_type": "mpnet"}}, "mpnet"),
        ({"config.json": {"hidden_act": "relu"}}, "relu"),
        ({"config.json": {"position_embedding_type": "relative_key"}}, "relative_key"),
        ({"modules.json": [{"path": "3_Dense", "type": "sentence_transformers.models.Dense"}]}, "Dense"),
        (MAX_POOLING, "max"),
    ],
)
def test_an_unsupported_model_is_sent_to_the_other_engine(
    model_folder: MakeFolder, tmp_path: Path, changes: dict[str, Any], cause: str
) -> None:
    with pytest.raises(ModelError, match=f"{cause}.*MEMORY_ENGINE=sentence-transformers"):
        load_embedder(str(model_folder(changes)), ONNX, tmp_path / "cache")


def test_damaged_weights_are_explained_and_nothing_is_cached(model_folder: MakeFolder, tmp_path: Path) -> None:
    weights = model_folder() / "model.safetensors"
    weights.unlink()
    weights.write_text("version 1 of a pointer to a large file")
    with pytest.raises(ModelError, match="not a safetensors file"):
        load_embedder(str(weights.parent), ONNX, tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache/graphs").iterdir() if path.is_dir()]


def test_mistaken_settings_are_explained(model_folder: MakeFolder, tmp_path: Path) -> None:
    with pytest.raises(ModelError, match="MEMORY_ENGINE"):
        load_embedder(MINILM, "torch", tmp_path)
    with pytest.raises(ModelError, match="neither a folder nor a hub name"):
        load_embedder(str(tmp_path / "missing"), ONNX, tmp_path)
    with pytest.raises(ModelError, match=r"no config\.json"):
        load_embedder(str(tmp_path), ONNX, tmp_path)
    with pytest.raises(ModelError, match="not a reranker"):
        load_reranker(str(model_folder()), ONNX, tmp_path)


def test_a_missing_extra_is_explained(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    monkeypatch.delitem(sys.modules, "memory_service.embedding.torch_engine", raising=False)
    with pytest.raises(ModelError, match=r"\[sentence-transformers\]"):
        load_embedder(MINILM, "sentence-transformers", tmp_path)
