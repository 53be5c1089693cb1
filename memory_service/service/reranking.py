"""The reranker at work: loaded at its first use, and never past its deadline."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from memory_service.embedding.engine import ModelError, Reranker
from memory_service.protocol.base import Notice
from memory_service.protocol.recall import RERANK_SKIPPED, RERANKER_LOADING
from memory_service.service import threads

log = logging.getLogger(__name__)

_TEXTS_PER_STEP = 4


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
