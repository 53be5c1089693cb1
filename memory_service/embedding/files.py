"""A model's files: finding them in a folder, or downloading them once from the Hugging Face hub, and reading them."""

import hashlib
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from memory_service.embedding.digests import digest, fingerprint, read_note, write_note
from memory_service.embedding.engine import ONNXRUNTIME, ModelError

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
    known = _read_receipt(receipt)
    folder, files = (Path(known.folder), known.files) if known else _download(model, engine, cache, check)
    _mend(model, folder, files or _linked_in(folder), known.digests if known else {}, cache)
    if files and not (known and known.digests):
        digests = {name: digest(folder / name, cache) for name in files}
        write_note(receipt, msgspec.to_builtins(_Receipt(model, str(folder), files, digests)))
    return folder


class _Receipt(msgspec.Struct):
    model: str
    folder: str
    files: list[str]
    digests: dict[str, str] = {}


def _read_receipt(path: Path) -> _Receipt | None:
    try:
        receipt = msgspec.convert(read_note(path), _Receipt)
    except msgspec.ValidationError:
        return None
    agrees = not receipt.digests or receipt.digests.keys() == set(receipt.files)
    return receipt if agrees and receipt.files and Path(receipt.folder).is_dir() else None


def _linked_in(folder: Path) -> list[str]:
    """Without the network there is no list of a model's files, so those that are there are checked."""
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink()]


def _mend(model: str, folder: Path, files: Sequence[str], digests: Mapping[str, str], cache: Path) -> None:
    """Fetch each damaged file again, of the same revision. Deleted first, it might pass for an optional one."""
    for name in files:
        if _is_sound(folder / name, digests.get(name), cache):
            continue
        print(f"{name} of {model} is damaged; downloading it again.", file=sys.stderr, flush=True)
        target = (folder / name).resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                Path(_hub().hf_hub_download(model, name, revision=folder.name, local_dir=scratch)).replace(target)
        except Exception as error:
            raise ModelError(
                f"{folder / name} is damaged, and could not be downloaded again ({_cause(error)}). "
                "Check the network and restart, or name a folder that holds the model."
            ) from error


def _is_sound(path: Path, recorded: str | None, cache: Path) -> bool:
    """Where it can link files, the hub's cache names each by its digest: SHA-256 if it is large, and else git's."""
    if not path.is_file():
        return False
    name = path.resolve().name
    if re.fullmatch("[0-9a-f]{64}", name):
        return digest(path, cache) == name
    if recorded and digest(path, cache) == recorded:
        return True
    if re.fullmatch("[0-9a-f]{40}", name):
        content = path.read_bytes()
        return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest() == name
    return recorded is None


def _hub() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    return import_module("huggingface_hub")


def _cause(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def _download(model: str, engine: str, cache: Path, check: Callable[[Path], object]) -> tuple[Path, list[str]]:
    huggingface_hub = _hub()
    try:
        info = huggingface_hub.model_info(model, timeout=30)
        names = [file.rfilename for file in info.siblings or [] if not file.rfilename.startswith(_EXPORTS)]
        settings = _matching(names, _ONNX_SETTINGS if engine == ONNXRUNTIME else _ALL_SETTINGS)
        weights = _weights(names, engine)
        folder = Path(huggingface_hub.snapshot_download(model, allow_patterns=settings))
        _mend(model, folder, settings, {}, cache)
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
        raise ModelError(
            f"The model {model} could not be downloaded ({_cause(error)}). "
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


# The cosine under which nothing matches, by the start of the weights' SHA-256, so that it holds for a copy in a folder.
# Each is about the 95th percentile of the best cosine that off-topic questions reach in a conversation.
_FLOORS = {
    "ae6f20cc5dc43304": 0.62,  # ibm-granite/granite-embedding-107m-multilingual
    "53aa51172d142c89": 0.24,  # sentence-transformers/all-MiniLM-L6-v2
    "eaa086f0ffee582a": 0.28,  # sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
}

_E5 = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2)?")


def _known_prompts(name: str) -> dict[str, str]:
    """The prefixes of models that were trained with them but declare them only in their documentation."""
    return {"query": "query: ", "document": "passage: "} if _E5.fullmatch(name) else {}


_SETTINGS = ("config.json", "modules.json", "sentence_bert_config.json", "tokenizer.json", "tokenizer_config.json")


@dataclass(frozen=True)
class Profile:
    """What both engines agree on about a model, read from its folder in sentence-transformers' layout."""

    name: str
    folder: Path
    identity: str
    floor: float | None
    query_prompt: str
    passage_prompt: str


def read_profile(name: str, folder: Path, cache: Path) -> Profile:
    modules = sorted({folder, *(folder / module["path"] for module in read_json(folder / "modules.json", []))})
    weights = [path for module in modules for path in weights_in(module)]
    if not weights:
        raise ModelError(f"{folder} holds no model weights. Name a folder that has a model.safetensors, or a hub name.")
    settings = [module / file for module in modules for file in _SETTINGS if (module / file).exists()]
    digests = {path.relative_to(folder).as_posix(): digest(path, cache) for path in weights + settings}
    query_prompt, passage_prompt = _prompts(name, folder)
    return Profile(
        name=name,
        folder=folder,
        identity=fingerprint(digests, query_prompt, passage_prompt),
        floor=_FLOORS.get(digests.get("model.safetensors", "")[:16]),
        query_prompt=query_prompt,
        passage_prompt=passage_prompt,
    )


def _prompts(name: str, folder: Path) -> tuple[str, str]:
    settings = read_json(folder / "config_sentence_transformers.json", {})
    prompts = {use: text for use, text in (settings.get("prompts") or {}).items() if text} or _known_prompts(name)
    default = prompts.get(settings.get("default_prompt_name", ""), "")
    passage = next((prompts[use] for use in ("document", "passage", "corpus") if use in prompts), default)
    return prompts.get("query", default), passage


def read_json(path: Path, missing: Any) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return missing
    except ValueError as error:
        raise ModelError(f"{path} is not valid JSON. Repair it, or delete it and fetch the model again.") from error
