"""onnxruntime, set up to share a machine."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Session:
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
