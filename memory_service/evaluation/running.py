"""Storing a set in a service and asking its questions, over HTTP."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import UUID, uuid4

from msgspec import structs

from memory_service.client import Client, ServiceError, Unreachable
from memory_service.evaluation.figures import DEPTH, Answer, Result, RunSettings, SetResult, figures
from memory_service.evaluation.sets import Collection, Question, RetrievalSet
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture
from memory_service.protocol.recall import BY_WORDS_ALONE, RERANK_SKIPPED, RERANKER_ENGLISH_ONLY, RERANKER_LOADING

Stored = Mapping[UUID, set[str]]
"""The file's ids of each memory."""

_BATCH_ITEMS = 100
_BATCH_CHARS = 1_000_000


@dataclass
class Run:
    """`advance` is called with the number of records stored, or questions asked, since its last call."""

    client: Client
    reranker: str | None = None
    include_noise: bool = False
    advance: Callable[[int], None] = lambda _: None
    problems: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    _stopped: str | None = None

    def evaluate(self, sets: Sequence[RetrievalSet]) -> Result:
        """After Ctrl-C, or if the service goes away, the result holds what was measured until then."""
        started, health = datetime.now(UTC), self.client.health()
        settings = RunSettings(
            service_version=health.version,
            model=health.model,
            engine=health.engine,
            reranker=self.reranker,
            include_noise=self.include_noise,
            limit=DEPTH,
        )
        if self.reranker:
            self._load_reranker()
        results = [self._score(one) for one in sets]
        whole = all(one.status == "completed" for one in results)
        return Result(status="completed" if whole else "partial", started_at=started, settings=settings, sets=results)

    def store(self, project: str, records: Mapping[str, Capture]) -> Stored:
        """Returns once every record can be found by meaning."""
        stored: defaultdict[UUID, set[str]] = defaultdict(set)
        for keys in _batches(records):
            items = [structs.replace(records[key], project=project) for key in keys]
            for key, receipt in zip(keys, self.client.capture_batch(items).results, strict=True):
                if receipt.memory:
                    stored[receipt.memory.id].add(key)
                elif receipt.error:
                    self.problems[f"Record {key} was refused: {receipt.error.detail}"] += 1
            wait_for_embeddings(self.client)
            self.advance(len(keys))
        return stored

    def ask(self, project: str, stored: Stored, questions: Sequence[Question]) -> Iterator[Answer]:
        for question in questions:
            began = time.perf_counter()
            try:
                reply = self.client.search(
                    question.query,
                    project=project,
                    limit=DEPTH,
                    rerank=bool(self.reranker),
                    include_noise=self.include_noise,
                )
            except ServiceError as error:
                self.problems[f"A question was refused: {error.detail}"] += 1
                continue
            finally:
                self.advance(1)
            milliseconds = (time.perf_counter() - began) * 1000
            for warning in reply.warnings:
                spoils = warning.code in (BY_WORDS_ALONE.code, RERANK_SKIPPED) and warning != RERANKER_ENGLISH_ONLY
                (self.problems if spoils else self.notes)[warning.message] += 1
            yield Answer(question.evidence, [frozenset(stored.get(hit.id, ())) for hit in reply.results], milliseconds)

    def _load_reranker(self) -> None:
        """It loads at its first use, and searches are not reranked until it has."""
        project = uuid4().hex
        self.client.capture("The reranker is loaded by its first search.", Kind.DURABLE_MEMORY, project=project)
        while RERANKER_LOADING in self.client.search("what loads the reranker?", project=project, rerank=True).warnings:
            time.sleep(0.1)

    def _score(self, one: RetrievalSet) -> SetResult:
        self.problems, self.notes = Counter(), Counter(one.notes)
        answers: list[Answer] = []
        try:
            for collection in [] if self._stopped else one.collections:
                for answer in self._answers(collection):
                    answers.append(answer)  # one by one, so that an interruption keeps them
        except KeyboardInterrupt:
            self._stopped = "The run was interrupted."
        except (Unreachable, ServiceError) as error:
            self._stopped = str(error)
        problems = _tally(self.problems) + ([self._stopped] if self._stopped else [])
        return SetResult(
            name=one.name,
            file=one.file,
            sha256=one.sha256,
            status="partial" if problems else "completed",
            records=sum(len(collection.records) for collection in one.collections),
            questions=sum(len(collection.questions) for collection in one.collections),
            figures=figures(answers),
            problems=problems,
            notes=_tally(self.notes),
        )

    def _answers(self, collection: Collection) -> Iterator[Answer]:
        project = uuid4().hex
        return self.ask(project, self.store(project, collection.records), collection.questions)


def wait_for_embeddings(client: Client) -> None:
    """Until no record is waiting, or no model can embed them."""
    while (health := client.health()).pending_embeddings and health.model_state != "failed":
        time.sleep(0.02)


def steps(sets: Sequence[RetrievalSet]) -> int:
    """What the calls of `advance` add up to."""
    return sum(len(part.records) + len(part.questions) for one in sets for part in one.collections)


def _tally(remarks: Counter[str]) -> list[str]:
    return [text if times == 1 else f"{text} ({times} times)" for text, times in remarks.items()]


def _batches(records: Mapping[str, Capture]) -> Iterator[list[str]]:
    keys: list[str] = []
    chars = 0
    for key, capture in records.items():
        keys.append(key)
        chars += len(capture.content)
        if len(keys) == _BATCH_ITEMS or chars > _BATCH_CHARS:
            yield keys
            keys, chars = [], 0
    if keys:
        yield keys
