"""The cache of converted models. An entry appears whole or not at all."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from memory_service.embedding.files import fingerprint
from memory_service.embedding.onnx_engine.architecture import Architecture, unsupported
from memory_service.embedding.onnx_engine.tokeniser import FILES
from memory_service.embedding.profile import Profile

GRAPH = "graph.onnx"
TABLE = "tokens.f16"

_FORMAT = 4  # raise it when `build` writes anything different


def converted(profile: Profile, architecture: Architecture, cache: Path) -> Path:
    """The folder that holds the converted model, built now if need be."""
    if not (profile.folder / "model.safetensors").exists():
        raise unsupported(profile.folder, "it has no model.safetensors")
    entry = cache.resolve() / "graphs" / fingerprint(_FORMAT, profile.identity, asdict(architecture))
    if _is_whole(entry):
        return entry
    from filelock import FileLock

    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if not _is_whole(entry):
            _build(profile.folder, architecture, entry)
    return entry


def _is_whole(entry: Path) -> bool:
    """Tools that free disk space take single files out of caches."""
    return all((entry / name).exists() for name in (GRAPH, TABLE, *FILES))


def _build(folder: Path, architecture: Architecture, entry: Path) -> None:
    for abandoned in (entry, *entry.parent.glob(f"{entry.name}-*")):
        shutil.rmtree(abandoned, ignore_errors=True)
    staging = Path(tempfile.mkdtemp(prefix=f"{entry.name}-", dir=entry.parent))
    try:
        child = subprocess.run(
            [sys.executable, "-m", f"{__package__}.build", folder, json.dumps(asdict(architecture)), staging],
            cwd=Path(__file__).parents[3],  # where `-m` finds this very package
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if child.returncode != 0:
            cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise unsupported(folder, f"converting it failed ({cause or f'exit status {child.returncode}'})")
        staging.rename(entry)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
