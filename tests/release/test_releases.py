"""What any release has written or promised still holds. `freeze.py` makes the fixtures."""

import json
from dataclasses import replace

import pytest

from memory_service.api import openapi
from tests.release.compatibility import breaking_changes
from tests.release.freeze import FIXTURES, KEY
from tests.support.databases import connected, new_database
from tests.support.services import running
from tests.support.stores import RETRIED, imported, replies_to

RELEASES = sorted(folder.name for folder in FIXTURES.iterdir() if folder.is_dir())
each_release = pytest.mark.parametrize("release", RELEASES)


def known_to(old, new):
    """A reply without the fields that were added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: known_to(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(known_to, old, new))
    return new


async def check_that_it_answers_as_then(api, release):
    then = json.loads((FIXTURES / release / "replies.json").read_bytes())
    assert known_to(then, await replies_to(api, then)) == then
    await api.embedded()
    (best, *_) = (await api.search("advisory locks", explain=True))["results"]
    assert best["content"] == "We use advisory locks for the billing queue."
    assert best["explain"]["cosine"] > 0.5
    assert best["explain"]["bm25"] > 0
    retry = await api.ok("POST", "/v1/capture", RETRIED | {"kind": "durable_memory"})
    assert retry["status"] == "duplicate"
    assert (await api.set_fact("api.port", 7200, project="shop"))["version"] == 4
    assert (await api.note("A new project", project="new"))["project"] == "new"


def test_there_is_a_release_to_hold_to():
    assert "0.1.0" in RELEASES


@each_release
async def test_its_store_opens_with_its_records_and_keys(release, server_url, settings, embedder):
    async with new_database(server_url) as url:
        async with connected(url) as connection:
            await connection.execute((FIXTURES / release / "store.sql").read_bytes().decode())
        async with running(replace(settings, database_url=url), lambda: embedder) as api:
            assert (await api.get("/v1/recent")).status_code == 401
            api.headers["authorization"] = f"Bearer {KEY}"
            await check_that_it_answers_as_then(api, release)


@each_release
async def test_its_export_imports_unchanged(release, api):
    report = await imported(api, (FIXTURES / release / "export.jsonl").read_bytes())
    assert (report["skipped"], report["warnings"]) == ({}, [])
    await check_that_it_answers_as_then(api, release)


@each_release
def test_its_api_is_not_broken(release):
    then = json.loads((FIXTURES / release / "openapi.json").read_bytes())
    assert breaking_changes(then, json.loads(openapi.as_text())) == []


def changes_after(path, value):
    """Set one part of the description, or with `None` remove it."""
    text = (FIXTURES / "0.1.0" / "openapi.json").read_bytes()
    part = edited = json.loads(text)
    *steps, last = path.replace("# ", "components schemas ").split()
    for step in steps:
        part = part[step]
    if value is None:
        del part[last]
    else:
        part[last] = value
    return breaking_changes(json.loads(text), edited)


@pytest.mark.parametrize(
    ("path", "value", "change"),
    [
        ("paths /v1/export", None, "GET /v1/export: is gone"),
        ("paths /v1/recent get x-role", "admin", "GET /v1/recent: needs a higher role"),
        ("paths /v1/recent get parameters", [], "GET /v1/recent parameters.query:limit: is gone"),
        ("paths /v1/capture post responses 201", None, "POST /v1/capture 201: is gone"),
        ("# Capture properties tags", None, "POST /v1/capture body.tags: is gone"),
        ("# Capture properties tags", {"type": "array"}, "POST /v1/capture body.tags: has another type"),
        ("# Capture required", ["content", "project"], "POST /v1/capture body.project: is now required"),
        ("# Search properties limit maximum", 100, "POST /v1/search body.limit: has a tighter maximum"),
        ("# Search properties limit default", 5, "POST /v1/search body.limit: has another default"),
        ("# Tier enum", ["durable", "cold"], "POST /v1/capture body.tier: no longer has warm"),
        ("# Hit properties score type", "string", "POST /v1/search 200.results[].score: has another type"),
        ("# Placement required", ["basis"], "POST /v1/classify 200.placement.reason: may be missing"),
        ("# Problem properties code", None, "GET /v1/recent 422.code: is gone"),
    ],
)
def test_a_breaking_change_is_noticed(path, value, change):
    assert change in changes_after(path, value)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("paths /v1/new", {"get": {}}),
        ("# Capture properties colour", {"type": "string"}),
        ("# Memory properties colour", {"type": "string"}),
        ("# Search properties limit maximum", 500),
        ("# Tier enum", ["durable", "warm", "cold", "frozen"]),
    ],
)
def test_an_addition_is_allowed(path, value):
    assert changes_after(path, value) == []
