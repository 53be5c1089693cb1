"""Tests run on a real PostgreSQL with pgvector: the embedded one, or the server at MEMORY_TEST_DATABASE_URL."""

import os
from functools import partial

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from memory_service.embedding.loading import load_embedder
from memory_service.postgres import embedded_postgres
from memory_service.settings import Settings
from tests.support.databases import migrated_template
from tests.support.services import MODEL, environment, run_cli, running

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")


def pytest_configure():
    """The developer's own settings would lead tests to their real store."""
    for name in list(os.environ):
        if name.startswith("MEMORY_") and not name.startswith("MEMORY_TEST_"):
            del os.environ[name]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "server_url" in item.fixturenames:
            item.add_marker("database")
        if "cli" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    if url := os.environ.get("MEMORY_TEST_DATABASE_URL"):
        yield url
    else:
        with embedded_postgres(tmp_path_factory.mktemp("server")) as postgres:
            yield postgres.url


@pytest.fixture(scope="session")
async def fresh_database(server_url):
    async with migrated_template(server_url) as clone:
        yield clone


@pytest.fixture
async def database_url(fresh_database):
    async with fresh_database() as url:
        yield url


@pytest.fixture(scope="session")
def embedder(tmp_path_factory):
    defaults = Settings(tmp_path_factory.getbasetemp())
    return load_embedder(MODEL, defaults.engine, defaults.model_cache)


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(tmp_path / "home", database_url, model=MODEL, rerank_seconds=120)


@pytest.fixture
async def api(settings, embedder):
    """A service of this test's own, over real HTTP."""
    async with running(settings, lambda: embedder) as api:
        yield api


@pytest.fixture
def cli(api, settings):
    """`await cli("search", "locks")` against that service."""
    return partial(run_cli, environment(settings.home, MEMORY_URL=api.url, MEMORY_DATABASE_URL=settings.database_url))
