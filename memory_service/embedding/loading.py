"""Loading a model on an engine. The heavy libraries are imported here, and only those of the engine in use."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory_service.embedding.engine import ENGINES, ONNXRUNTIME, Embedder, ModelError, Reranker
from memory_service.embedding.files import locate, read_profile
from memory_service.embedding.onnx_engine.architecture import embedder_architecture, reranker_architecture


def load_embedder(model: str, engine: str, cache: Path) -> Embedder:
    """`model` is a hub name or a folder; `cache` keeps what is built from it."""
    from memory_service.embedding.embedder import TextEmbedder

    with _explained(model, engine):
        if engine == ONNXRUNTIME:
            from memory_service.embedding.onnx_engine.models import OnnxEncoder, converted

            folder = locate(model, engine, cache, check=embedder_architecture)
            architecture = embedder_architecture(folder)
            profile = read_profile(model, folder, cache)
            return TextEmbedder(profile, OnnxEncoder(converted(profile, architecture, cache), architecture))

        from memory_service.embedding.torch_engine import TorchEncoder

        profile = read_profile(model, locate(model, engine, cache), cache)
        return TextEmbedder(profile, TorchEncoder(profile.folder))


def load_reranker(model: str, engine: str, cache: Path) -> Reranker:
    with _explained(model, engine):
        if engine == ONNXRUNTIME:
            from memory_service.embedding.onnx_engine.models import OnnxReranker, converted

            folder = locate(model, engine, cache, check=reranker_architecture)
            architecture = reranker_architecture(folder)
            return OnnxReranker(converted(read_profile(model, folder, cache), architecture, cache), architecture)

        from memory_service.embedding.torch_engine import TorchReranker

        return TorchReranker(locate(model, engine, cache))


@contextmanager
def _explained(model: str, engine: str) -> Iterator[None]:
    if engine not in ENGINES:
        raise ModelError(f"There is no engine {engine!r}. Set MEMORY_ENGINE to {' or '.join(ENGINES)}.")
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # the model libraries have no common error, and some raise a bare Exception
        raise ModelError(
            f"The model {model} could not be loaded on {engine} ({type(error).__name__}: {error}). "
            "Check that its files are whole and that the cache can be written, or choose another model."
        ) from error
