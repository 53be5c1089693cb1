"""Fits the classifier's second opinion to an embedding model's vectors: `python -m training.meaning [MODEL]`."""

import argparse

from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from memory_service.capture.content.excerpt import Excerpt
from memory_service.capture.content.meaning import features_of_vector, opening_of, weights_file
from memory_service.capture.content.model import BIAS, KINDS, Model
from memory_service.embedding.engine import Embedder
from memory_service.embedding.loading import load_embedder
from memory_service.settings import Settings
from training.train import Example, load_examples

INVERSE_REGULARISATION = 15.0


def train(examples: list[Example], embedder: Embedder) -> Model:
    vectors = [embedder.embed_passages([opening_of(Excerpt.of(text))])[0].tolist() for _, text in examples]
    fitted = LogisticRegression(C=INVERSE_REGULARISATION, solver="newton-cg", tol=1e-7)
    fitted.fit(vectors, [KINDS.index(kind) for kind, _ in examples])
    table = dict(zip(features_of_vector(vectors[0]), map(tuple, fitted.coef_.T.tolist()), strict=True))
    return Model({BIAS: tuple(fitted.intercept_.tolist()), **table})


def main() -> None:
    settings = Settings.from_environment()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=settings.model)
    embedder = load_embedder(parser.parse_args().model, settings.engine, settings.model_cache)
    file = weights_file(embedder.identity)
    file.write_text(train(load_examples(), embedder).dumps(), encoding="utf-8", newline="\n")
    print(f"Written to {file}")


if __name__ == "__main__":
    main()
