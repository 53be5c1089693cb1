"""Running converted models, and the cache that keeps them."""

import json
import mmap
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.digests import digest, fingerprint, read_note, write_note
from memory_service.embedding.embedder import readable
from memory_service.embedding.engine import cores
from memory_service.embedding.files import Profile
from memory_service.embedding.onnx_engine.architecture import Architecture, unsupported
from memory_service.embedding.onnx_engine.tokeniser import FILES, Tokeniser

_MOST_THREADS = 4  # models this small gain little from more


class OnnxEncoder:
    def __init__(self, entry: Path, architecture: Architecture) -> None:
        self.dimensions = architecture.width
        self.window = architecture.window
        self._network = _Network(entry, architecture, threads=min(cores(), _MOST_THREADS))

    def count_tokens(self, text: str) -> int:
        return len(self._network.ids(text))

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        return np.stack([self._network.run(self._network.ids(prompt + text)) for text in texts])


class OnnxReranker:
    def __init__(self, entry: Path, architecture: Architecture) -> None:
        self._window = architecture.window
        # Somebody is waiting, so every core helps; a pair for each scales better than all of them on one pair.
        self._network = _Network(entry, architecture, threads=1)
        self._workers = ThreadPoolExecutor(min(cores(), _MOST_THREADS), thread_name_prefix="rerank")

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        question, *answers = (self._network.ids(readable(text, self._window)) for text in (query, *texts))
        return list(self._workers.map(lambda answer: float(self._network.run(question, answer)[0]), answers))


class _Network:
    def __init__(self, entry: Path, architecture: Architecture, threads: int) -> None:
        files = {name: (entry / name).read_bytes() for name in FILES}
        self._tokeniser = Tokeniser(files, architecture.window, architecture.lower_case)
        self._table = TokenTable(entry / TABLE, architecture.width)
        self._session = Session(entry / GRAPH, threads)

    def ids(self, text: str) -> list[int]:
        return self._tokeniser.ids(text)

    def run(self, *texts: Sequence[int]) -> NDArray[np.float32]:
        framed = self._tokeniser.frame(*texts)
        return self._session.run(self._table.look_up(framed.ids), framed.segments)[0]


class Session:
    """onnxruntime, set up to share a machine."""

    def __init__(self, graph: Path | bytes, threads: int) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the library loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it would keep a plan for every length of text
        # A thread that spins while idle takes its core from PostgreSQL.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # several times slower than the two operators it replaces
        )

    def run(self, tokens: NDArray[np.float32], segments: Sequence[int]) -> list[NDArray[np.float32]]:
        """The graph's outputs for one text."""
        inputs = {"tokens": tokens[np.newaxis], "segments": np.array([segments], np.int64)}
        return [batch[0] for batch in self._session.run(None, inputs)]


TABLE_TYPE = np.dtype("<f2")
# The kernel maps a row's neighbours with it, so the whole table would soon count as the service's memory.
_ROWS_BEFORE_RELEASE = 1_024


class TokenTable:
    """The tokens' vectors. They are nine tenths of a multilingual model and a text needs few, so they stay on disk."""

    def __init__(self, path: Path, width: int) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._rows = np.frombuffer(self._map, TABLE_TYPE).reshape(-1, width)
        self._resident: set[int] = set()

    def look_up(self, ids: Sequence[int]) -> NDArray[np.float32]:
        # Over a larger array numpy lets go of Python's lock, and the model would wait for the event loop to rest.
        rows = b"".join(self._rows[token].astype(np.float32).data for token in ids)
        self._resident.update(ids)
        if len(self._resident) > _ROWS_BEFORE_RELEASE and hasattr(mmap, "MADV_DONTNEED"):
            self._resident.clear()
            self._map.madvise(mmap.MADV_DONTNEED)  # the pages stay in the kernel's cache
        return np.frombuffer(rows, np.float32).reshape(len(ids), -1)


GRAPH = "graph.onnx"
TABLE = "tokens.f16"

_DIGESTS = "digests.json"
_FORMAT = 4  # raise it when `build` writes anything different


def converted(profile: Profile, architecture: Architecture, cache: Path) -> Path:
    """The folder that holds the converted model, built now if it is missing or damaged."""
    if not (profile.folder / "model.safetensors").exists():
        raise unsupported(profile.folder, "it has no model.safetensors")
    entry = cache.resolve() / "graphs" / fingerprint(_FORMAT, profile.identity, asdict(architecture))
    if _is_whole(entry, cache):
        return entry
    from filelock import FileLock

    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if not _is_whole(entry, cache):
            _build(profile.folder, architecture, entry, cache)
    return entry


def _is_whole(entry: Path, cache: Path) -> bool:
    try:
        return bool(read_note(entry / _DIGESTS) == _digests(entry, cache))
    except OSError:  # tools that free disk space take single files out of caches
        return False


def _digests(entry: Path, cache: Path) -> dict[str, str]:
    return {name: digest(entry / name, cache) for name in (GRAPH, TABLE, *FILES)}


def _build(folder: Path, architecture: Architecture, entry: Path, cache: Path) -> None:
    for abandoned in entry.parent.glob(f"{entry.name}-*"):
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
        shutil.rmtree(entry, ignore_errors=True)
        staging.rename(entry)
        write_note(entry / _DIGESTS, _digests(entry, cache))
    finally:
        shutil.rmtree(staging, ignore_errors=True)
