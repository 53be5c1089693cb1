"""The ONNX engine is held to sentence-transformers, called as its own documentation calls it."""

import shutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from memory_service.embedding.engine import Embedder
from memory_service.embedding.files import locate
from memory_service.embedding.loading import load_embedder, load_reranker

pytestmark = pytest.mark.slow

TORCH = "sentence-transformers"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUERY = "when do the backups run?"
TEXTS = [
    "Backups run every night at two.",
    "A migração do banco de dados falhou ontem.",
    "数据库备份每晚运行",
    "src/db_pool.py:42\n\traise ERR_CONN_42  # <s> 🙂",
    "ok",
    "The billing queue takes an advisory lock for each customer. " * 70,  # more than any window
]


def cosines(ours: Any, theirs: Any) -> Any:
    return (ours * theirs).sum(axis=-1) / np.linalg.norm(theirs, axis=-1)


@pytest.mark.parametrize("model", [MINILM, MULTILINGUAL])
def test_both_engines_give_the_reference_vectors_under_one_identity(
    reference_library: Any, onnx_embedder: Callable[[str], Embedder], model_cache: Path, model: str
) -> None:
    expected = reference_library.SentenceTransformer(str(locate(model, TORCH, model_cache))).encode(TEXTS)
    onnx, torch = onnx_embedder(model), load_embedder(model, TORCH, model_cache)
    rounded = cosines(onnx.embed_passages(TEXTS), expected)
    assert np.median(rounded) > 0.995
    assert rounded.min() > 0.97  # int8 costs most where a text has only a token or two that the model knows
    assert cosines(torch.embed_passages(TEXTS), expected).min() > 0.9999
    assert (onnx.identity, onnx.dimensions, onnx.floor) == (torch.identity, torch.dimensions, torch.floor)
    assert onnx.split(" ".join(TEXTS)) == torch.split(" ".join(TEXTS))


@pytest.mark.parametrize("engine", ["onnxruntime", TORCH])
def test_prompts_and_first_token_pooling_are_honoured(
    reference_library: Any, model_folder: Callable[..., Path], tmp_path: Path, engine: str
) -> None:
    folder = model_folder(
        {
            "config_sentence_transformers.json": {"prompts": {"query": "question: ", "document": "a note says: "}},
            "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
        }
    )
    reference = reference_library.SentenceTransformer(str(folder))
    embedder = load_embedder(str(folder), engine, tmp_path / "cache")
    assert cosines(embedder.embed_query(QUERY), reference.encode_query(QUERY)) > 0.995
    assert cosines(embedder.embed_passages(TEXTS), reference.encode_document(TEXTS)).min() > 0.99


@pytest.mark.usefixtures("reference_library")
def test_the_reranker_gives_the_reference_scores(model_cache: Path) -> None:
    ours, theirs = (load_reranker(RERANKER, engine, model_cache) for engine in ("onnxruntime", TORCH))
    np.testing.assert_allclose(ours.score(QUERY, TEXTS), theirs.score(QUERY, TEXTS), atol=0.4)


def tiny_xlm_r(folder: Path, model_class: str) -> str:
    """A random XLM-R, stored in bfloat16 as the default model is."""
    torch, transformers = import_module("torch"), import_module("transformers")
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", "▁the", "up", *"abcdefghijklmnopqrstuvwxyz", "<mask>"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.add_special_tokens([*pieces[:4], "<mask>"])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    config = transformers.XLMRobertaConfig(
        vocab_size=len(pieces),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=66,
        type_vocab_size=1,
        initializer_range=0.1,
        num_labels=1,
    )
    torch.manual_seed(0)
    getattr(transformers, model_class)(config).to(torch.bfloat16).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", model_max_length=64
    ).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("layout", ["bare", "saved by sentence-transformers"])
def test_xlm_r_gives_the_reference_vectors(reference_library: Any, tmp_path: Path, layout: str) -> None:
    folder = tiny_xlm_r(tmp_path / "model", "XLMRobertaModel")
    reference = reference_library.SentenceTransformer(folder)
    if layout != "bare":
        reference.save(str(tmp_path / "saved"), create_model_card=False)
        shutil.rmtree(folder)
        folder = str(tmp_path / "saved")
    ours = load_embedder(folder, "onnxruntime", tmp_path / "cache").embed_passages(TEXTS)
    assert cosines(ours, reference.float().encode(TEXTS)).min() > 0.999


@pytest.mark.usefixtures("reference_library")
def test_an_xlm_r_reranker_gives_the_reference_scores(tmp_path: Path) -> None:
    folder = tiny_xlm_r(tmp_path / "model", "XLMRobertaForSequenceClassification")
    ours, theirs = (load_reranker(folder, engine, tmp_path / "cache") for engine in ("onnxruntime", TORCH))
    np.testing.assert_allclose(ours.score(QUERY, TEXTS), theirs.score(QUERY, TEXTS), atol=0.03)
