"""Reading a model's shape from its settings, and refusing what this engine would compute wrongly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from memory_service.embedding.engine import SENTENCE_TRANSFORMERS, ModelError
from memory_service.embedding.files import read_json

Output = Literal["cls", "mean", "logit"]

_LONGEST_WINDOW = 512  # passages are shorter, and a longer query would only cost time
_SUPPORTED: dict[str, tuple[object, ...]] = {
    "model_type": ("bert", "xlm-roberta"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute", None),
    "is_decoder": (False, None),
    "auto_map": (None,),  # the model brings code of its own
}
_POOLING: dict[str, Output] = {"cls": "cls", "cls_token": "cls", "mean": "mean", "mean_tokens": "mean"}


@dataclass(frozen=True)
class Architecture:
    layers: int
    heads: int
    width: int
    epsilon: float
    first_position: int
    window: int
    lower_case: bool
    output: Output


def embedder_architecture(folder: Path) -> Architecture:
    modules = read_json(folder / "modules.json", None)
    if modules is None:  # a bare encoder, which sentence-transformers pools by the mean too
        return _architecture(folder, "mean")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if kinds not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]) or modules[0]["path"]:
        raise unsupported(folder, f"its modules are {', '.join(kinds)}")
    return _architecture(folder, _pooling(folder, read_json(folder / modules[1]["path"] / "config.json", {})))


def reranker_architecture(folder: Path) -> Architecture:
    architecture = _architecture(folder, "logit")
    config = read_json(folder / "config.json", {})
    is_classifier = any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or [])
    if not is_classifier or len(config.get("id2label", ())) != 1:
        raise ModelError(
            f"The model in {folder} is not a reranker. Choose a cross-encoder that gives one score a pair."
        )
    return architecture


def unsupported(folder: Path, reason: str) -> ModelError:
    return ModelError(
        f"The onnxruntime engine cannot run the model in {folder}: {reason}. "
        f"Install the {SENTENCE_TRANSFORMERS} extra and set MEMORY_ENGINE={SENTENCE_TRANSFORMERS}."
    )


def _pooling(folder: Path, settings: dict[str, Any]) -> Output:
    flags = [
        key.removeprefix("pooling_mode_") for key, on in settings.items() if key.startswith("pooling_mode_") and on
    ]
    modes = settings.get("pooling_mode") or flags
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLING:
        raise unsupported(folder, f"it pools by {mode or 'an unknown rule'}")
    if not settings.get("include_prompt", True):
        raise unsupported(folder, "it leaves its prompt out of the pooling")
    return _POOLING[mode]


def _architecture(folder: Path, output: Output) -> Architecture:
    config = read_json(folder / "config.json", None)
    if config is None:
        raise ModelError(f"{folder} holds no config.json. Name the folder of a model, or a hub name.")
    for key, allowed in _SUPPORTED.items():
        if config.get(key) not in allowed:
            raise unsupported(folder, f"its {key} is {config.get(key)!r}")
    if not (folder / "tokenizer.json").exists():
        raise unsupported(folder, "it has no tokenizer.json")
    settings = read_json(folder / "sentence_bert_config.json", {})
    declared = settings.get("max_seq_length") or read_json(folder / "tokenizer_config.json", {}).get("model_max_length")
    # XLM-R counts positions from after its padding token.
    first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    return Architecture(
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        width=config["hidden_size"],
        epsilon=float(config.get("layer_norm_eps", 1e-12)),
        first_position=first_position,
        window=min(declared or _LONGEST_WINDOW, config["max_position_embeddings"] - first_position, _LONGEST_WINDOW),
        lower_case=settings.get("do_lower_case", False),
        output=output,
    )
