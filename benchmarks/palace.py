"""MemPalace, the peer on real sessions, which stores a conversation as it is."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download

_MODEL_FILES = (
    "onnx/model.onnx", "config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt"
)  # fmt: skip
_QUIET = {"ANONYMIZED_TELEMETRY": "False", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"}
_SEARCHING = """
import json, sys
from mempalace.searcher import search_memories
found = [search_memories(one, sys.argv[1], n_results=20, candidate_strategy="union") for one in json.load(sys.stdin)]
print(json.dumps(["\\n".join(hit["text"] for hit in one["results"]) for one in found]))
"""


class Palace:
    """`python` is that of an environment that has it installed. Each project gets a palace of its own."""

    def __init__(self, python: Path, home: Path) -> None:
        self._python, self._home = python, home
        model = home / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
        model.mkdir(parents=True)
        for name in _MODEL_FILES:
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), model)

    def mine(self, folder: Path) -> float:
        """Returns the seconds that it took."""
        began = time.perf_counter()
        self._run("-m", "mempalace", "--palace", self._home / folder.name, "mine", folder, "--mode", "convos")
        return time.perf_counter() - began

    def found(self, project: str, queries: Sequence[str]) -> list[str]:
        """For each query, the texts of its results, the best first."""
        printed = self._run("-c", _SEARCHING, self._home / project, given=json.dumps(queries))
        return list(json.loads(printed.splitlines()[-1]))

    def _run(self, *arguments: str | Path, given: str = "") -> str:
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._home)} | _QUIET
        return subprocess.check_output([self._python, *arguments], env=environment, input=given, text=True)
