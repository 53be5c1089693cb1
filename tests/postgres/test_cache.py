from types import SimpleNamespace

import pytest

from memory_service.postgres import server

GIB = 1 << 30


@pytest.mark.parametrize(
    ("stored", "limit", "megabytes"),
    [(0, "max", 256), (2 * GIB, "max", 1024), (40 * GIB, "max", 2048), (40 * GIB, 4 * GIB, 512)],
)
def test_the_cache_grows_with_the_store_as_far_as_the_memory_allows(tmp_path, monkeypatch, stored, limit, megabytes):
    (tmp_path / "base/5").mkdir(parents=True)
    with (tmp_path / "base/5/1259").open("wb") as sparse:
        sparse.truncate(stored)
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(server, "_CONTAINER_LIMITS", [tmp_path / "memory.max", tmp_path / "absent"])
    monkeypatch.setattr(server.psutil, "virtual_memory", lambda: SimpleNamespace(total=16 * GIB))
    assert server.cache_megabytes(tmp_path) == megabytes
