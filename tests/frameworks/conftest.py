import os

import pytest

from memory_service.client import Client
from tests.support.keys import grant, holders

# Before the frameworks are imported, and for the examples' processes too.
os.environ |= {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}


@pytest.fixture
async def application(api):
    """The service as an application sees it: with a writer's key that may act for any user."""
    async with holders(api, grant("writer", principal="chat", application=True)) as [caller]:
        yield caller


@pytest.fixture
def client(application):
    with Client(application.url, application.key.key) as client:
        yield client
