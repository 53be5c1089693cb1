"""A damaged file is noticed and made again, and the vectors are those of the sound model."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from memory_service.embedding.digests import write_note
from memory_service.embedding.engine import ModelError
from memory_service.embedding.files import locate, read_profile
from memory_service.embedding.loading import load_embedder
from memory_service.embedding.onnx_engine.models import GRAPH, TABLE
from memory_service.embedding.onnx_engine.tokeniser import FILES
from tests.support.services import MODEL

pytestmark = pytest.mark.slow

ONNX = "onnxruntime"
TEXT = "The invoice export runs on the worker queue"


def cut_in_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])


def change_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage"),
    [*((name, cut_in_half) for name in (GRAPH, TABLE, *FILES, "digests.json")), (TABLE, change_a_byte)],
)
def test_a_damaged_converted_model_is_rebuilt(embedder, model_folder, tmp_path_factory, name, damage):
    folder, cache = str(model_folder()), tmp_path_factory.getbasetemp() / "damaged cache"
    load_embedder(folder, ONNX, cache)
    (path,) = cache.rglob(name)
    sound = path.read_bytes()
    damage(path)
    np.testing.assert_array_equal(load_embedder(folder, ONNX, cache).embed_query(TEXT), embedder.embed_query(TEXT))
    assert path.read_bytes() == sound


@pytest.fixture
def hub(model_cache, tmp_path, monkeypatch):
    """A stand-in for the hub, and a copy of its cache. `identity()` is that of the model as it is found there."""
    original = locate(MODEL, ONNX, model_cache)
    repository = shutil.copytree(original.parents[1], tmp_path / "hub", symlinks=True)
    folder, cache = repository / "snapshots" / original.name, tmp_path / "cache"
    names = [path.relative_to(original).as_posix() for path in original.rglob("*") if path.is_file()]

    def download(model, name, revision, local_dir):
        assert revision == original.name
        return shutil.copy(original / name, local_dir)

    files = [SimpleNamespace(rfilename=name) for name in names]
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **__: SimpleNamespace(siblings=files))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: folder)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return SimpleNamespace(
        folder=folder, cache=cache, identity=lambda: read_profile(MODEL, locate(MODEL, ONNX, cache), cache).identity
    )


@pytest.mark.parametrize("damage", [cut_in_half, change_a_byte, Path.unlink])
def test_a_damaged_download_note_or_receipt_is_made_again(embedder, hub, damage):
    assert hub.identity() == embedder.identity
    for path in [*hub.cache.rglob("*.json"), *hub.folder.rglob("*.*")]:
        damage(path)
        assert hub.identity() == embedder.identity, path


def test_a_download_that_was_damaged_before_its_digests_were_noted_is_noticed(embedder, hub):
    hub.identity()
    (receipt,) = (hub.cache / "downloads").iterdir()
    write_note(receipt, {"model": MODEL, "folder": str(hub.folder), "files": ["model.safetensors", "tokenizer.json"]})
    change_a_byte(hub.folder / "model.safetensors")
    change_a_byte(hub.folder / "tokenizer.json")
    assert hub.identity() == embedder.identity


def test_without_the_network_a_damaged_download_is_named_and_never_used(hub, monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError("unreachable")

    hub.identity()
    change_a_byte(hub.folder / "model.safetensors")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    for _ in range(2):
        with pytest.raises(ModelError, match=r"model\.safetensors is damaged.*unreachable"):
            hub.identity()
