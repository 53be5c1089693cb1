from dataclasses import replace

import pytest

from tests.support.services import running


@pytest.fixture
async def other(settings, fresh_database, embedder):
    """A second service, on an empty database of its own."""
    async with fresh_database() as url, running(replace(settings, database_url=url), lambda: embedder) as api:
        yield api
