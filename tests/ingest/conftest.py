import asyncio

import pytest

from memory_service.client import Client
from memory_service.ingest.job import Job, Report
from memory_service.ingest.run import ingest as run


@pytest.fixture
def ingest(api):
    """`await ingest(path)` over real HTTP, without a process of its own. Returns the report."""

    def work(paths, dry_run, options):
        with Client(api.url) as client:
            job = Job(client, **{"project": "default"} | options, report=Report(dry_run=dry_run))
            run(job, paths)
        return job.report

    return lambda *paths, dry_run=False, **options: asyncio.to_thread(work, paths, dry_run, options)
