"""Getting a model's files: from a folder, or from the Hugging Face hub once and from its cache ever after."""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path

from memory_service.embedding.engine import ONNXRUNTIME, ModelError
from memory_service.embedding.files import fingerprint, read_json, write_atomically

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_ONNX_SETTINGS = ("modules.json", "config*.json", "sentence_bert_config.json", "tokenizer*.json", "*/config.json")
_ALL_SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja")
_EXPORTS = ("onnx/", "openvino/")


def locate(model: str, engine: str, cache: Path, check: Callable[[Path], object] = lambda _: None) -> Path:
    """The folder that holds the model. `check` sees its settings, and may refuse it before the weights download."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder.resolve()
    if not _HUB_NAME.fullmatch(model):
        raise ModelError(f"The model {model!r} is neither a folder nor a hub name such as `owner/model`. Correct it.")
    # The hub's cache cannot tell a whole download from an interrupted one without the network. Our receipt can.
    receipt = cache / "downloads" / f"{fingerprint(model, engine)}.json"
    if (known := read_json(receipt, None)) and all(Path(known["folder"], name).exists() for name in known["files"]):
        return Path(known["folder"])
    folder, files = _download(model, engine, check)
    if files:
        write_atomically(receipt, json.dumps({"model": model, "folder": str(folder), "files": files}))
    return folder


def _download(model: str, engine: str, check: Callable[[Path], object]) -> tuple[Path, list[str]]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    try:
        info = huggingface_hub.model_info(model, timeout=30)
        names = [file.rfilename for file in info.siblings or [] if not file.rfilename.startswith(_EXPORTS)]
        settings = _matching(names, _ONNX_SETTINGS if engine == ONNXRUNTIME else _ALL_SETTINGS)
        weights = _weights(names, engine)
        folder = Path(huggingface_hub.snapshot_download(model, allow_patterns=settings))
        check(folder)
        for name in weights:
            if not (folder / name).exists():  # the hub's own progress bar shows only on a terminal
                print(f"Downloading {name} of {model}; this happens once.", file=sys.stderr, flush=True)
                huggingface_hub.hf_hub_download(model, name, revision=folder.name)
    except ModelError:
        raise
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        cached = huggingface_hub.try_to_load_from_cache(model, "config.json")
        if isinstance(cached, str) and weights_in(Path(cached).parent):
            return Path(cached).parent, []
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"The model {model} could not be downloaded ({type(error).__name__}: {cause}). "
            "Check its name and the network, or name a folder that holds the model."
        ) from error
    return folder, settings + weights


def weights_in(folder: Path) -> list[Path]:
    """The weight files that an engine would read from this folder."""
    return sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))


def _weights(names: Sequence[str], engine: str) -> list[str]:
    if engine == ONNXRUNTIME:
        return _matching(names, ["model.safetensors"])
    safe = _matching(names, ["*.safetensors"])
    covered = {Path(name).parent for name in safe}
    return safe + [name for name in _matching(names, ["*pytorch_model*.bin"]) if Path(name).parent not in covered]


def _matching(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]
