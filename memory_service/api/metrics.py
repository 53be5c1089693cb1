"""Prometheus metrics, of what the caller may read."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from memory_service.api.routes import HttpRequest, caller_of, query_of
from memory_service.protocol.health import Nothing
from memory_service.service.audit import stats
from memory_service.service.runtime.recall_log import BUCKETS
from memory_service.service.runtime.service import Service
from memory_service.store.recalls import Tally

_DESCRIPTION = """The metrics cover what the key may read, in Prometheus's text format. The counters are kept in the
database, so every process reports the same totals, and you need to scrape only one.

- By `route` and `depth`: the histogram `memory_recall_duration_seconds`, `memory_recalls_empty_total`,
  `memory_recalls_withheld_total` and `memory_recalls_noise_asked_total`.
- By `project`, `kind`, `tier` and `basis`: `memory_records`.
- Without labels: `memory_facts`, `memory_facts_stale`, `memory_facts_unverified`, `memory_model_ready` and
  `memory_pending_embeddings`."""

PATHS: dict[str, Any] = {
    "/metrics": {
        "get": {
            "operationId": "metrics",
            "summary": "Get Prometheus metrics",
            "description": _DESCRIPTION,
            "x-role": "reader",
            "responses": {
                "200": {"description": "OK", "content": {"text/plain": {"schema": {"type": "string"}}}},
                "default": {"$ref": "#/components/responses/Problem"},
            },
        }
    }
}

_COUNTERS = {
    "empty": "Recalls that found nothing.",
    "withheld": "Recalls that withheld matching noise.",
    "noise_asked": "Recalls that asked for noise.",
}


class _Families(Collector):
    def __init__(self, metrics: stats.Metrics) -> None:
        self._metrics = metrics

    def collect(self) -> Iterator[Metric]:
        health = self._metrics.health
        yield GaugeMetricFamily("memory_model_ready", "1 once the model is loaded.", int(health.model_state == "ready"))
        yield GaugeMetricFamily(
            "memory_pending_embeddings", "Records waiting for the model.", health.pending_embeddings
        )
        yield from self._stored()
        yield from self._recalled()

    def _stored(self) -> Iterator[Metric]:
        counts: Counter[tuple[str, ...]] = Counter()
        for group in self._metrics.groups:
            counts[group.project, group.kind, group.tier, group.basis] += group.records
        records = GaugeMetricFamily("memory_records", "Stored records.", labels=["project", "kind", "tier", "basis"])
        for labels, count in sorted(counts.items()):
            records.add_metric(labels, count)
        yield records
        facts = self._metrics.facts
        yield GaugeMetricFamily("memory_facts", "Current facts.", facts.current)
        yield GaugeMetricFamily("memory_facts_stale", "Current facts that are due to be checked.", facts.stale)
        yield GaugeMetricFamily("memory_facts_unverified", "Current facts that nobody has verified.", facts.unverified)

    def _recalled(self) -> Iterator[Metric]:
        routes: defaultdict[tuple[str, str], dict[float, Tally]] = defaultdict(dict)
        for (route, depth, bucket), tally in self._metrics.tallies.items():
            routes[route, depth][bucket] = tally
        names = ["route", "depth"]
        durations = HistogramMetricFamily("memory_recall_duration_seconds", "How long recalls took.", labels=names)
        bounds = ["+Inf" if math.isinf(bound) else str(bound) for bound in BUCKETS]
        for labels, tallies in routes.items():
            within = accumulate(tallies.get(bound, Tally()).recalls for bound in BUCKETS)
            seconds = sum(tally.seconds for tally in tallies.values())
            durations.add_metric(labels, list(zip(bounds, within, strict=True)), seconds)
        yield durations
        for field, description in _COUNTERS.items():
            counter = CounterMetricFamily(f"memory_recalls_{field}", description, labels=names)
            for labels, tallies in routes.items():
                counter.add_metric(labels, sum(getattr(tally, field) for tally in tallies.values()))
            yield counter


def routes(service: Service) -> list[HTTPRouteHandler]:
    @get("/metrics")
    async def metrics(request: HttpRequest) -> Response[bytes]:
        query_of(request, Nothing)
        text = generate_latest(_Families(await stats.metrics(service, caller_of(request))))
        return Response(text, media_type="text/plain; version=0.0.4")

    return [metrics]
