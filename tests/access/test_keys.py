"""Keys, from the command that makes them to the request that shows one."""

import json
import stat
from dataclasses import replace

import pytest

from memory_service.protocol.errors import ServiceError
from memory_service.service import keys
from memory_service.service.runtime.callers import Allowance
from tests.support.databases import everything_stored
from tests.support.hooks import prompt, run_hook
from tests.support.keys import grant, holders
from tests.support.services import environment, no_model, run_cli, running, until

pytestmark = pytest.mark.slow


def bearer(key):
    return {"authorization": f"Bearer {key}"}


async def test_a_key_is_shown_once_and_stored_as_a_hash(api, cli, database_url):
    code, output, _ = await cli("keys", "create", "--principal", "ci", "--role", "writer", "-p", "Shop, North/API")
    key = output.strip()
    assert code == 0
    receipt = await api.post("/v1/capture", json={"content": "Green", "project": "shop"}, headers=bearer(key))
    assert receipt.json()["memory"]["principal"] == "ci"
    _, listing, _ = await cli("keys", "list", "--json")
    assert json.loads(listing)["results"][0]["projects"] == ["north/api", "shop"]
    secret = key.rpartition("_")[2]
    assert len(secret) == 48
    assert secret not in listing + await everything_stored(database_url)


async def test_the_first_key_leaves_the_users_own_commands_and_hooks_working(api, cli, settings):
    await api.note("Written while the service was open")
    _, _, told = await cli("keys", "create", "--principal", "guest", "--role", "reader", "--workspace", "other")
    assert "now needs a key" in told
    assert str(settings.home / "api-key") in told
    assert stat.S_IMODE((settings.home / "api-key").stat().st_mode) == 0o600
    assert (await api.get("/v1/recent")).status_code == 401
    await run_hook(environment(settings.home, MEMORY_URL=api.url), prompt("run the linter"), "claude-code")

    async def both_are_listed():
        _, output, _ = await cli("recent", "--all-projects", "--include-noise")
        return "Written while the service was open" in output and "run the linter" in output

    await until(both_are_listed)


async def test_an_event_refused_for_want_of_a_key_arrives_once_there_is_one(api, settings):
    env = environment(settings.home, MEMORY_URL=api.url)
    async with holders(api, grant()) as (owner,):
        assert await run_hook(env, prompt("run the linter"), "claude-code") == {}
        assert await owner.listed(include_noise=True) == []
        await keys.create(api.service.database, grant(), settings.home, save=True)

        async def arrived():
            await run_hook(env, prompt("and the tests"), "claude-code")
            return "run the linter" in await owner.listed(include_noise=True)

        await until(arrived)


async def test_every_process_obeys_a_revocation_by_the_time_it_returns_and_stays_closed(api, cli, settings):
    async with running(settings, no_model) as second, holders(api, grant()) as (only,):
        headers = bearer(only.key.key)
        assert (await second.get("/v1/recent", headers=headers)).status_code == 200
        assert (await cli("keys", "revoke", only.key.id))[0] == 0
        for process in (api, second):
            assert (await process.get("/v1/recent", headers=headers)).json()["code"] == "invalid_key"
            assert (await process.get("/v1/recent")).json()["code"] == "key_required"


async def test_nothing_but_the_whole_key_in_its_header_will_do(api):
    async with holders(api, grant()) as (owner,):
        key = owner.key.key
        assert (await api.get("/v1/recent", headers={"authorization": f"bearer  {key}"})).status_code == 200
        for wrong in (key, f"Basic {key}", f"Bearer {key[:-1]}", f"Bearer {owner.key.id}", "Bearer", b"Bearer \xff"):
            assert (await api.get("/v1/recent", headers={"authorization": wrong})).status_code == 401


@pytest.mark.parametrize("blank", [{"principal": " "}, {"workspace": ""}, {"projects": ["shop", "\u200b"]}])
def test_a_blank_name_grants_nothing(blank):
    with pytest.raises(ServiceError, match="is blank"):
        grant(**blank)


async def test_without_keys_the_service_refuses_to_listen_beyond_loopback(settings):
    env = environment(settings.home, MEMORY_DATABASE_URL=settings.database_url)
    code, _, errors = await run_cli(env, "serve", "--host", "0.0.0.0", "--port", "0")
    assert code == 1
    assert "keys create" in errors


async def test_a_key_over_its_rate_is_told_when_to_come_back_and_slows_no_other(settings):
    slow = replace(settings, rate_limit=0.001)
    async with running(slow, no_model) as api, holders(api, grant(), grant()) as (eager, patient):
        await eager.note("First")
        refusal = await eager.post("/v1/capture", json={"content": "Second"})
        assert (refusal.status_code, refusal.json()["code"]) == (429, "rate_limited")
        assert 1 < int(refusal.headers["retry-after"]) <= 1000
        assert (await eager.get("/health")).status_code == 200
        assert await patient.listed() == ["First"]


def test_an_allowance_refills_at_its_rate_and_saves_up_one_second():
    allowance = Allowance(10)

    def granted(now):
        for count in range(100):
            try:
                allowance.spend(now)
            except ServiceError:
                return count
        return None

    assert [granted(now) for now in (0, 0, 0.5, 3600)] == [10, 0, 5, 10]
