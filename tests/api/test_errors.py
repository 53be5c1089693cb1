"""One error shape, and a cause that names the field."""

import pytest

from memory_service.protocol import limits
from memory_service.service.search import retrieval

JSON = {"content-type": "application/json"}


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    body = response.json()
    assert body["status"] == status
    assert body["code"].islower()
    return body["detail"]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


async def test_invalid_input_is_refused_by_its_field_and_stores_nothing(api):
    for field, value in (
        ("content", ""),
        ("content", "  \n"),
        ("content", 3),
        ("kind", "memo"),
        ("tier", "hot"),
        ("occurred_at", "03/04/2026"),
        ("occurred_at", "2026-02-30"),
        ("occurred_at", 1e30),
        ("supersedes", "nonsense"),
        ("metadata", []),
        ("metadata", nested(33)),
        ("tags", [f"t{n}" for n in range(65)]),
        ("project", "p" * 257),
    ):
        response = await api.post("/v1/capture", json={"content": "x", field: value})
        assert field in problem(response, 422)
    for field, value in (("limit", 201), ("limit", "3"), ("limit", 0), ("rerank", "yes"), ("kinds", ["memo"])):
        assert field in problem(await api.post("/v1/search", json={"query": "x", field: value}), 422)
    assert await api.listed(include_noise=True) == []


@pytest.mark.slow
async def test_input_at_a_limit_is_taken_and_past_it_refused_whole(api):
    def prompt(**fields):
        return {"content": "x", "source": "prompt", **fields}

    for method, path, limit, body_of in (
        ("POST", "/v1/capture", limits.CONTENT_BYTES // 2, lambda n: prompt(content="é" * n)),
        ("POST", "/v1/capture", limits.METADATA_BYTES - 8, lambda n: prompt(metadata={"a": "x" * n})),
        ("POST", "/v1/capture", limits.JSON_DEPTH, lambda n: prompt(metadata=nested(n))),
        ("POST", "/v1/capture/batch", limits.BATCH_ITEMS, lambda n: {"items": [prompt()] * n}),
        ("POST", "/v1/search", limits.QUERY_CHARS, lambda n: {"query": "x" * n}),
        ("PUT", "/v1/facts", limits.FACT_KEY_CHARS, lambda n: {"key": "k" * n, "value": 1}),
        ("PUT", "/v1/facts", limits.FACT_VALUE_BYTES - 2, lambda n: {"key": "k", "value": "x" * n}),
    ):
        await api.ok(method, path, body_of(limit))
        assert (await api.send_json(method, path, body_of(limit + 1))).status_code in (413, 422), (path, limit)
    problem(await api.post("/v1/capture", content=b"[" * 100_000, headers=JSON), 422)
    problem(await api.post("/v1/capture", content=b" " * (limits.BODY_BYTES + 1), headers=JSON), 413)


@pytest.mark.parametrize("body", [b"", b"{", b'{"content": NaN}', b'{"content": "\xff"}'])
async def test_an_unreadable_body_is_a_clear_refusal(api, body):
    problem(await api.post("/v1/capture", content=body, headers=JSON), 400)


async def test_a_byte_order_mark_is_ignored_and_null_means_absent(api):
    body = '\ufeff{"content": "Staging is rebuilt nightly.", "kind": null, "tags": null, "project": null}'.encode()
    assert (await api.post("/v1/capture", content=body, headers=JSON)).json()["memory"]["project"] == "default"
    assert len(await api.found("staging", limit=None, rerank=None, include_superseded=None)) == 1


async def test_wrong_routes_methods_and_types_are_problems_too(api):
    problem(await api.get("/v1/nowhere"), 404)
    problem(await api.get("/v1/search"), 405)
    problem(await api.post("/v1/capture", content='{"content": "x"}', headers={"content-type": "text/plain"}), 415)


async def test_a_fault_of_ours_is_logged_and_its_text_is_not_sent(api, monkeypatch, caplog):
    monkeypatch.setattr(retrieval, "named_period", lambda *_: {}["inner detail"])
    assert "inner detail" not in problem(await api.post("/v1/search", json={"query": "x"}), 500)
    assert "KeyError" in caplog.text
