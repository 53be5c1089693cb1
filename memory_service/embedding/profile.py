"""What both engines agree on about a model, read from its folder in sentence-transformers' layout."""

from dataclasses import dataclass
from pathlib import Path

from memory_service.embedding import known
from memory_service.embedding.engine import ModelError
from memory_service.embedding.files import digest, fingerprint, read_json
from memory_service.embedding.hub import weights_in

_SETTINGS = ("config.json", "modules.json", "sentence_bert_config.json", "tokenizer.json", "tokenizer_config.json")


@dataclass(frozen=True)
class Profile:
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
        floor=known.floor(digests.get("model.safetensors", "")),
        query_prompt=query_prompt,
        passage_prompt=passage_prompt,
    )


def _prompts(name: str, folder: Path) -> tuple[str, str]:
    settings = read_json(folder / "config_sentence_transformers.json", {})
    prompts = {use: text for use, text in (settings.get("prompts") or {}).items() if text} or known.prompts(name)
    default = prompts.get(settings.get("default_prompt_name", ""), "")
    passage = next((prompts[use] for use in ("document", "passage", "corpus") if use in prompts), default)
    return prompts.get("query", default), passage
