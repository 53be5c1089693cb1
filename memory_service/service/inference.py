"""The embedding model at work: off the event loop, and for a waiting caller before the background."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.engine import Embedder, ModelError
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.health import ModelState
from memory_service.service import clock
from memory_service.store import passages
from memory_service.store.database import Database
from memory_service.store.passages import Model, Vectors

log = logging.getLogger(__name__)

R = TypeVar("R")

_STEP_CHARS = 2_000  # the background embeds this much at a time, then looks whether a caller is waiting
_LONGEST_YIELD_SECONDS = 0.25  # under constant load, the background still moves
_REUSED_RECORDS, _REUSED_CHARS = 1_000, 8_000


@dataclass(frozen=True)
class Loaded:
    embedder: Embedder
    model: Model


class Inference:
    def __init__(self) -> None:
        self.loaded: Loaded | None = None
        self.state: ModelState = "loading"
        self._foreground = ThreadPoolExecutor(2, "inference")
        self._background = ThreadPoolExecutor(1, "background-inference")
        self._latest: dict[bytes, Vectors] = {}
        self._callers = 0
        self._no_callers = asyncio.Event()
        self._no_callers.set()

    async def load(self, loading: Awaitable[Embedder], database: Database) -> None:
        try:
            embedder = await loading
        except ModelError as error:
            log.error("%s Until then, search goes by words alone.", error)
            self.state = "failed"
            return
        while self.loaded is None:
            try:
                async with database.transaction() as connection:
                    described = embedder.identity, embedder.name, embedder.dimensions
                    model = await passages.activate_model(connection, *described, clock.now())
                self.loaded, self.state = Loaded(embedder, model), "ready"
            except ServiceError:
                await asyncio.sleep(1)
        log.info("The model %s is ready", embedder.name)

    def close(self) -> None:
        self._foreground.shutdown(cancel_futures=True)
        self._background.shutdown(cancel_futures=True)

    def embed_query(self, text: str) -> Awaitable[NDArray[np.float32] | None]:
        """Starts at once. `None` when the model is not loaded, or fails."""
        return self._for_a_caller(lambda loaded: loaded.embedder.embed_query(text))

    def embed_at_once(self, content: str) -> Awaitable[Vectors | None]:
        """Likewise, for a record whose caller is waiting."""

        def embed(loaded: Loaded) -> Vectors:
            spans = loaded.embedder.split(content)
            return Vectors(loaded.model.id, spans, loaded.embedder.embed_passages([content[a:b] for a, b in spans]))

        return self._for_a_caller(embed)

    async def embed_later(self, contents: Sequence[str], after_step: Callable[[], Awaitable[None]]) -> list[Vectors]:
        """For the background. Prompts and events repeat word for word, so the latest vectors are used again."""
        keys = {content: sha256(content.encode()).digest() for content in contents}
        vectors = {content: self._latest[key] for content, key in keys.items() if key in self._latest}
        if new := [content for content in keys if content not in vectors]:
            vectors |= zip(new, await self._embed_in_steps(new, after_step), strict=True)
        self._latest |= {keys[content]: vectors[content] for content in new if len(content) <= _REUSED_CHARS}
        for key in list(self._latest)[:-_REUSED_RECORDS]:
            del self._latest[key]
        return [vectors[content] for content in contents]

    async def _embed_in_steps(self, contents: list[str], after_step: Callable[[], Awaitable[None]]) -> list[Vectors]:
        """It gives way to callers between steps, and lets the model's errors through."""
        assert self.loaded
        embedder, model = self.loaded.embedder, self.loaded.model
        spans = await self._in_background(lambda: [embedder.split(content) for content in contents])
        texts = [content[a:b] for content, its_spans in zip(contents, spans, strict=True) for a, b in its_spans]
        steps: list[list[str]] = [[]]
        for text in texts:
            if steps[-1] and sum(map(len, steps[-1])) + len(text) > _STEP_CHARS:
                steps.append([])
            steps[-1].append(text)
        rows = []
        for step in steps:
            rows.append(await self._in_background(partial(embedder.embed_passages, step)))
            await after_step()
        by_record = np.split(np.concatenate(rows), np.cumsum([len(its_spans) for its_spans in spans[:-1]], dtype=int))
        return [Vectors(model.id, its_spans, values) for its_spans, values in zip(spans, by_record, strict=True)]

    def _for_a_caller(self, work: Callable[[Loaded], R]) -> asyncio.Future[R | None]:
        loop, loaded = asyncio.get_running_loop(), self.loaded

        def guarded() -> R | None:
            try:
                return work(loaded) if loaded else None
            except Exception as error:
                log.error("The model failed (%s); going on by words alone", type(error).__name__)
                return None

        self._callers += 1
        self._no_callers.clear()
        future = loop.run_in_executor(self._foreground, guarded)
        future.add_done_callback(self._caller_left)
        return future

    def _caller_left(self, _: object) -> None:
        self._callers -= 1
        if not self._callers:
            self._no_callers.set()

    async def _in_background(self, work: Callable[[], R]) -> R:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_YIELD_SECONDS):
                await self._no_callers.wait()
        return await asyncio.get_running_loop().run_in_executor(self._background, work)
