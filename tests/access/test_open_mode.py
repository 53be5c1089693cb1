"""Before the first key: no other machine, proxy or web page gets in."""

import httpx
import pytest

from memory_service.api.app import guarded_application
from memory_service.api.guard import is_loopback
from tests.support.keys import grant, holders

FOREIGN = [
    ({"host": "memory.example"}, "foreign_host"),
    ({"host": "localhost.example"}, "foreign_host"),
    ({"host": "127.0.0.1.example:7411"}, "foreign_host"),
    ({"host": "[::1"}, "foreign_host"),
    ({"origin": "https://site.example"}, "foreign_origin"),
    ({"origin": "http://localhost:3000"}, "foreign_origin"),
    ({"origin": "null"}, "foreign_origin"),
    ({"sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors"}, "foreign_origin"),
    ({"x-forwarded-for": "127.0.0.1"}, "forwarded_request"),
    ({"x-forwarded-port": "443"}, "forwarded_request"),
    ({"forwarded": "for=192.0.2.1"}, "forwarded_request"),
    ({"via": "1.1 proxy"}, "forwarded_request"),
]


async def test_a_web_page_or_a_proxy_is_refused_on_every_kind_of_route(api):
    routes = [("POST", "/v1/capture"), ("POST", "/mcp"), ("GET", "/v1/export"), ("GET", "/health"), ("GET", "/")]
    for headers, code in FOREIGN:
        for method, path in routes:
            response = await api.send_json(method, path, {"content": "Planted"}, headers=headers)
            assert (response.status_code, response.json()["code"]) == (403, code), (headers, path)
            assert "access-control-allow-origin" not in response.headers
    assert await api.listed() == []


async def test_this_machine_is_served_under_each_of_its_names(api):
    for host in ("localhost:7411", "LOCALHOST", "127.0.0.1:7411", "[::1]:7411"):
        headers = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
        receipt = await api.send_json("POST", "/v1/capture", {"content": host}, headers=headers)
        assert receipt.json()["memory"]["principal"] == "local"
    followed_link = await api.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"})
    assert followed_link.status_code == 200


async def test_a_peer_on_another_machine_is_refused_whatever_host_it_names(api):
    app = guarded_application(api.service)
    transport = httpx.ASGITransport(app, client=("192.0.2.1", 5000))  # no socket: the address is only stated
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as remote:
        assert (await remote.get("/v1/recent")).json()["code"] == "forwarded_request"


async def test_what_a_form_can_send_writes_nothing(api):
    for path in ("/v1/capture", "/v1/hooks/codex", "/v1/import", "/v1/forget", "/mcp"):
        for media_type in ("text/plain", "application/x-www-form-urlencoded", "text/plain; application/json", ""):
            response = await api.post(path, content='{"content": "Planted"}', headers={"content-type": media_type})
            assert response.status_code == 415, (path, media_type)


async def test_with_keys_the_service_may_stand_behind_a_proxy(api):
    async with holders(api, grant()) as (caller,):
        headers = {"host": "memory.example", "origin": "https://memory.example", "x-forwarded-for": "192.0.2.1"}
        assert (await caller.get("/v1/recent", headers=headers)).status_code == 200
        assert (await api.get("/v1/recent", headers=headers)).status_code == 401


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example", None])
def test_no_other_address_counts_as_loopback(host):
    assert not is_loopback(host)
