"""The embedding model and the reranker at work: off the event loop, and for a waiting caller first."""

import asyncio
import logging
import os
import sys
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.engine import Embedder, ModelError, Reranker, cores
from memory_service.protocol.base import Notice
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.health import ModelState
from memory_service.protocol.kinds import Kind
from memory_service.protocol.recall import RERANK_SKIPPED, RERANKER_LOADING
from memory_service.recall.passages import OF_THE_TURN, PLACES, conclusion_of, passages_in
from memory_service.service.runtime import clock, threads
from memory_service.store import passages
from memory_service.store.database import Database
from memory_service.store.passages import Model, Piece, Texts, Vectors

log = logging.getLogger(__name__)

R = TypeVar("R")

_STEP_CHARS = 1_000  # the background embeds this much at a time, then looks whether a caller is waiting
_LONGEST_YIELD_SECONDS = 0.25  # under constant load, the background still moves
_PROMPT_CHARS = 400  # a request comes first, and what was pasted after it
_REUSED_TEXTS = 10_000
_OPENING_PASSAGES = {Kind.HOOK_EVENT: 1, Kind.USER_PROMPT: 5}  # of noise, these and the last one get a vector
_NICENESS = 5

BACKGROUND_THREADS = min(cores(), 8)

_TEXTS_PER_STEP = 4


@dataclass(frozen=True)
class Loaded:
    embedder: Embedder
    model: Model


class Inference:
    def __init__(self) -> None:
        self.loaded: Loaded | None = None
        self.state: ModelState = "loading"
        self._foreground = ThreadPoolExecutor(2, "inference")
        self._background = ThreadPoolExecutor(BACKGROUND_THREADS, "background-inference", _give_way)
        self._latest: OrderedDict[bytes, NDArray[np.float16]] = OrderedDict()
        self._under_way: dict[bytes, asyncio.Event] = {}
        self._examples: dict[tuple[str, ...], NDArray[np.float32] | None] = {}
        self._failed_a_caller = self._failed_in_background = False  # at the latest attempt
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

    async def checked_state(self) -> ModelState:
        """A model that is loaded counts as failed until it has made vectors again."""
        if self._failed_a_caller:
            await self.embed_query("health")  # the background tries again by itself, but a caller may not
        return "failed" if self._failed_a_caller or self._failed_in_background else self.state

    def close(self) -> None:
        self._foreground.shutdown(cancel_futures=True)
        self._background.shutdown(cancel_futures=True)

    def embed_query(self, text: str) -> Awaitable[NDArray[np.float32] | None]:
        """Starts at once. `None` when the model is not loaded, or fails."""
        return self._for_a_caller(lambda loaded: loaded.embedder.embed_query(text))

    async def embed_examples(self, queries: tuple[str, ...]) -> NDArray[np.float32] | None:
        """Likewise, for fixed queries, which are embedded once."""
        if self._examples.get(queries) is None:
            self._examples[queries] = await self._for_a_caller(
                lambda loaded: np.stack([loaded.embedder.embed_query(query) for query in queries])
            )
        return self._examples[queries]

    def embed_at_once(self, content: str, speaker: str = "") -> Awaitable[Vectors | None]:
        """Likewise, for a record whose caller is waiting."""

        def embed(loaded: Loaded) -> Vectors:
            pieces, texts = _pieces(loaded.embedder, Texts(content, speaker=speaker))
            return Vectors(loaded.model.id, pieces, list(loaded.embedder.embed_passages(texts)))

        return self._for_a_caller(embed)

    async def embed_later(self, contents: Sequence[Texts], after_step: Callable[[], Awaitable[None]]) -> list[Vectors]:
        """For the background. It gives way to callers between steps, and lets the model's errors through."""
        assert self.loaded
        embedder, model = self.loaded.embedder, self.loaded.model
        vectors: dict[str, NDArray[np.float16]] = {}
        try:
            cut = await self._in_background(lambda: [_pieces(embedder, content) for content in contents])
            for step in _in_steps({text for _, texts in cut for text in texts}):
                vectors |= await self._embed_once(embedder, step)
                await after_step()
        except Exception as error:
            self._failed_in_background |= not isinstance(error, ServiceError)
            raise
        self._failed_in_background = False
        return [Vectors(model.id, pieces, [vectors[text] for text in texts]) for pieces, texts in cut]

    async def _embed_once(self, embedder: Embedder, texts: Sequence[str]) -> dict[str, NDArray[np.float16]]:
        """Prompts, events and parts of reports repeat word for word, so the latest vectors are used again."""
        keys = {text: sha256(text.encode(errors="replace")).digest() for text in texts}
        while others := [self._under_way[key] for key in keys.values() if key in self._under_way]:
            await others[0].wait()
        vectors = {text: self._latest[key] for text, key in keys.items() if key in self._latest}
        if new := [text for text in keys if text not in vectors]:
            done = asyncio.Event()
            self._under_way |= {keys[text]: done for text in new}
            try:
                rows = await self._in_background(partial(embedder.embed_passages, new))
            finally:
                self._under_way = {key: event for key, event in self._under_way.items() if event is not done}
                done.set()
            vectors |= {text: row.astype(np.float16) for text, row in zip(new, rows, strict=True)}
        for text, key in keys.items():
            self._latest[key] = vectors[text]
            self._latest.move_to_end(key)
        while len(self._latest) > _REUSED_TEXTS:
            self._latest.popitem(last=False)
        return vectors

    def _for_a_caller(self, work: Callable[[Loaded], R]) -> asyncio.Future[R | None]:
        loop, loaded = asyncio.get_running_loop(), self.loaded

        def guarded() -> R | None:
            try:
                result = work(loaded) if loaded else None
            except Exception as error:
                log.error("The model failed (%s); going on by words alone", type(error).__name__)
                self._failed_a_caller = True
                return None
            self._failed_a_caller = False
            return result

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


def _give_way() -> None:
    """To all else on the machine. Only Linux lets one thread do that."""
    if sys.platform == "linux":
        os.nice(_NICENESS)


def _in_steps(texts: Iterable[str]) -> Iterator[list[str]]:
    """Texts of like length go together, which spares an engine that pads them."""
    step: list[str] = []
    for text in sorted(texts, key=len):
        if step and sum(map(len, step)) + len(text) > _STEP_CHARS:
            yield step
            step = []
        step.append(text)
    if step:
        yield step


def _pieces(embedder: Embedder, texts: Texts) -> tuple[list[Piece], list[str]]:
    """What gets a vector: each passage, in parts if the model cannot read it whole, and the prompt of an answer."""
    content, spans = texts.content, passages_in(texts.content)
    placed = [(number % PLACES, span) for number, span in enumerate(spans)]
    if texts.noise:  # a log says at its start what ran and at its end how that went; the rest is found by its words
        del placed[_OPENING_PASSAGES[texts.noise] : -1]
    elif len(spans) > 1 and (conclusion := conclusion_of(content, spans[-1])):
        placed.append((placed[-1][0], conclusion))
    pieces = [
        Piece(place, start + first, start + last)
        for place, (start, stop) in placed
        for first, last in embedder.split(content[start:stop])
    ]
    cut = [content[piece.start : piece.stop] for piece in pieces]
    if texts.speaker:  # people say "I", and are asked about by name
        cut = [f"{texts.speaker}: {text}" for text in cut]
    if texts.prompt:
        return [*pieces, Piece(OF_THE_TURN, 0, 0)], [*cut, texts.prompt[:_PROMPT_CHARS]]
    return pieces, cut


class Skipped(Exception):
    """There are no scores, and the caller is told why."""

    def __init__(self, why: Notice | str) -> None:
        self.notice = why if isinstance(why, Notice) else Notice(RERANK_SKIPPED, f"Reranking was skipped: {why}.")


class Reranking:
    def __init__(self, load: Callable[[], Reranker], seconds: float) -> None:
        self._load = load
        self._seconds = seconds
        self._loading: asyncio.Future[Reranker | None] | None = None
        self._executor = ThreadPoolExecutor(1, "reranker")

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        deadline = time.monotonic() + self._seconds
        self._loading = self._loading or threads.abandonable(self._load_or_log)
        await asyncio.wait([self._loading], timeout=self._seconds)
        if not self._loading.done():
            raise Skipped(RERANKER_LOADING)
        if (reranker := self._loading.result()) is None:
            raise Skipped("its model could not be loaded; the service's log says why")
        scores: list[float] = []
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                for start in range(0, len(texts), _TEXTS_PER_STEP):  # in steps, so that giving up frees the thread
                    step = texts[start : start + _TEXTS_PER_STEP]
                    scores += await asyncio.get_running_loop().run_in_executor(
                        self._executor, reranker.score, query, step
                    )
        except TimeoutError:
            raise Skipped(f"it would have taken over {self._seconds:g} s") from None
        except Exception as error:
            log.error("The reranker failed (%s)", type(error).__name__)
            raise Skipped("its model failed") from error
        return scores

    def _load_or_log(self) -> Reranker | None:
        try:
            return self._load()
        except ModelError as error:
            log.error("%s", error)
            return None
