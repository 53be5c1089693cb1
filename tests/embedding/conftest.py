import json
import os
from collections.abc import Callable
from functools import cache as remembered
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import platformdirs
import pytest

from memory_service.embedding.engine import Embedder
from memory_service.embedding.files import locate
from memory_service.embedding.loading import load_embedder


@pytest.fixture(scope="session")
def model_cache() -> Path:
    return platformdirs.user_cache_path("memory-service") / "models"


@pytest.fixture(scope="session")
def onnx_embedder(model_cache: Path) -> Callable[[str], Embedder]:
    return remembered(lambda model: load_embedder(model, "onnxruntime", model_cache))


@pytest.fixture(scope="session")
def reference_library() -> Any:
    if find_spec("sentence_transformers") is None:
        if os.environ.get("CI"):
            pytest.fail("CI must install the sentence-transformers extra")
        pytest.skip("needs the sentence-transformers extra")
    return import_module("sentence_transformers")


@pytest.fixture
def model_folder(model_cache: Path, tmp_path: Path) -> Callable[..., Path]:
    """Makes a folder that holds MiniLM, with changes to its JSON files."""
    original = locate("sentence-transformers/all-MiniLM-L6-v2", "onnxruntime", model_cache)

    def make(changes: dict[str, Any] | None = None, name: str = "my model") -> Path:
        folder = tmp_path / name
        for path in (path for path in original.rglob("*") if path.is_file()):
            link = folder / path.relative_to(original)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path.resolve())
        for file, change in (changes or {}).items():
            content = json.loads((folder / file).read_text())
            (folder / file).unlink()
            (folder / file).write_text(json.dumps(content | change if isinstance(change, dict) else content + change))
        return folder

    return make
