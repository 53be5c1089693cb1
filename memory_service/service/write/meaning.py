"""Lends the embedding model to the classifier. The kind is decided before the record is stored, and never again."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from memory_service.capture.content.meaning import Meaning, Probabilities, features_of_vector, model_for
from memory_service.capture.content.model import Model
from memory_service.capture.infer import kind_by_labels
from memory_service.embedding.engine import Embedder
from memory_service.protocol.memories import Capture
from memory_service.service.runtime import threads
from memory_service.service.runtime.service import Service

log = logging.getLogger(__name__)

R = TypeVar("R")


def of_service(service: Service) -> Meaning | None:
    """It blocks, so it is for a thread. None until the model is loaded."""
    loaded = service.inference.loaded
    return of_embedder(loaded.embedder) if loaded else None


def of_embedder(embedder: Embedder) -> Meaning | None:
    model = model_for(embedder.identity)
    return partial(_judge, embedder, model) if model else None


async def lent_to(work: Callable[[Meaning | None], R], service: Service, request: Capture) -> R:
    """Runs the preparing of one capture, in a thread if it may ask the model."""
    meaning = of_service(service)
    if meaning and not kind_by_labels(request.kind, request.thought_type, request.source):
        return await asyncio.to_thread(work, meaning)
    return await threads.by_size(len(request.content), partial(work, None))


def _judge(embedder: Embedder, model: Model, opening: str) -> Probabilities | None:
    try:
        # One at a time: a quantised model's vectors vary with their batch, and a text's kind must not.
        (vector,) = embedder.embed_passages([opening])
    except Exception as error:
        log.error("The model failed (%s); classifying by words alone", type(error).__name__)
        return None
    return model.probabilities(features_of_vector(vector.tolist()))
