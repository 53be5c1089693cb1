"""The service and PostgreSQL are killed in the midst of writes. CRASH_ROUNDS and CRASH_SEED say how often and how."""

import asyncio
import os
import random
import shutil
from collections import Counter
from contextlib import AsyncExitStack
from functools import partial
from hashlib import sha256
from signal import SIGKILL

import httpx
import psutil
import pytest

from memory_service.postgres import embedded_postgres
from tests.reliability.embedded import faults_in, postgres_of, signal_all
from tests.support.processes import served
from tests.support.services import environment, until
from tests.support.stores import all_records

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("CRASH_ROUNDS", "4"))
SEED = int(os.environ.get("CRASH_SEED", "0"))
VICTIMS = ("one backend", "the service", "PostgreSQL", "both")
WORDS = "billing queue lock deploy cache index retry schema worker invoice timeout region backup shard".split()


class Round:
    """Writes until something breaks, and keeps what was sent and what was acknowledged."""

    def __init__(self, number):
        self.number, self.chance = number, random.Random(f"{SEED} {number}")
        self.sent, self.ids, self.fact_versions = {}, {}, {}
        self.over = False

    def new_capture(self):
        key = f"mark{self.number}x{len(self.sent)}"
        words = self.chance.choices(WORDS, k=self.chance.choices([8, 60, 1500], [80, 19, 1])[0])
        self.sent[key] = {
            "content": " ".join([*words, key]),
            "kind": self.chance.choice(["durable_memory", "execution_fact", "user_prompt"]),
            "project": f"project{self.chance.randrange(3 + self.number // 10)}",
            "session_id": f"round{self.number}",
            "idempotency_key": key,
        }
        return self.sent[key]

    async def capture(self, api):
        capture = self.new_capture()
        reply = await _acknowledged(api.post("/v1/capture", json=capture))
        self.ids[capture["idempotency_key"]] = reply["memory"]["id"]

    async def batch(self, api):
        items = [self.new_capture() for _ in range(5)]
        reply = await _acknowledged(api.post("/v1/capture/batch", json={"items": items}))
        for item, result in zip(items, reply["results"], strict=True):
            self.ids[item["idempotency_key"]] = result["memory"]["id"]

    async def fact(self, api):
        fact = {"project": "project0", "key": f"round{self.number}", "value": self.chance.getrandbits(60)}
        version = (await _acknowledged(api.put("/v1/facts", json=fact)))["version"]
        assert version not in self.fact_versions
        self.fact_versions[version] = fact["value"]

    async def keep_writing(self, write, api):
        while not self.over:
            try:
                await write(api)
            except (httpx.TransportError, _Unavailable):
                await asyncio.sleep(0.05)

    async def write_until(self, api, crash):
        async with asyncio.TaskGroup() as group:
            for write in (self.capture, self.capture, self.capture, self.batch, self.fact, self.fact):
                group.create_task(self.keep_writing(write, api))
            await until(lambda: self.ids and self.fact_versions)
            await asyncio.sleep(self.chance.uniform(0, 0.4))
            crash()
            self.over = True

    async def check_captures(self, api):
        """Also sends again whatever had no answer, as a client would. Returns how many those were."""
        stored = await self.stored(api)
        assert {key: stored.get(key) for key in self.ids} == self.ids
        unanswered = [key for key in self.sent if key not in self.ids]
        for key, memory in zip(unanswered, await api.capture_all([self.sent[key] for key in unanswered]), strict=True):
            assert memory["id"] == stored.get(key, memory["id"])
            self.ids[key] = memory["id"]
        assert await self.stored(api) == self.ids
        return len(unanswered)

    async def stored(self, api):
        """The id of each record, which must be one that was sent, and be there once."""
        keys = {sha256(capture["content"].encode()).hexdigest(): key for key, capture in self.sent.items()}
        records = await all_records(api, session_id=f"round{self.number}")
        ids = {keys[record["checksum"]]: record["id"] for record in records}
        assert len(ids) == len(records)
        return ids

    async def check_facts(self, api):
        asked, history = {"project": "project0", "key": f"round{self.number}", "limit": 200}, []
        while True:
            reply = await api.ok("GET", "/v1/facts/history", **asked)
            history += reply["results"]
            if not (cursor := reply["next_cursor"]):
                break
            asked["cursor"] = cursor
        assert [fact["version"] for fact in history] == list(range(len(history), 0, -1))
        assert self.fact_versions.items() <= {fact["version"]: fact["value"] for fact in history}.items()
        assert [fact["valid_to"] for fact in history] == [None, *(fact["valid_from"] for fact in history[:-1])]

    async def check_search(self, api):
        """For the last records acknowledged, which were the closest to the crash."""
        for key in list(self.ids)[-3:]:
            found = await api.search(key, project=self.sent[key]["project"], include_noise=True, limit=50)
            assert self.ids[key] in [hit["id"] for hit in found["results"]]


class _Unavailable(Exception):
    pass


async def _acknowledged(request):
    response = await request
    if response.status_code == 503:
        raise _Unavailable
    assert response.is_success, response.text
    return response.json()


async def _serving(api):
    async def writable():
        response = await api.put("/v1/facts", json={"key": "alive", "value": True})
        return response.is_success and (await api.get("/health")).json()["status"] == "ok"

    await until(writable)


class Machine:
    """One home, whose service is started again when it was killed. PostgreSQL is left to the service."""

    def __init__(self, home):
        self.home, self.running = home, AsyncExitStack()
        self.api, self.doomed = None, []

    async def recover(self):
        await until(lambda: all(map(_has_ended, self.doomed)))
        if self.api is None:
            await self.running.aclose()
            self.api = await self.running.enter_async_context(served(environment(self.home)))
        await _serving(self.api)

    def kill(self, victim, chance):
        postgres = postgres_of(self.home)
        backends = [process for process in postgres if _is_backend(process)]
        # When a backend is killed, PostgreSQL ends the others and replays its log.
        signal_all({"one backend": [chance.choice(backends)], "the service": []}.get(victim, postgres), SIGKILL)
        if victim in ("the service", "both"):
            self.api.process.kill()
            self.api = None
        self.doomed = [] if victim == "the service" else backends


def _has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _is_backend(process):
    try:
        return "[local]" in " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return False


async def test_every_acknowledged_write_is_there_whole_and_once_and_ends_up_searchable(tmp_path):
    machine, rounds, tally = Machine(tmp_path / "home"), [], Counter()
    async with machine.running:
        await machine.recover()
        for number in range(ROUNDS):
            this, victim = Round(number), VICTIMS[number % len(VICTIMS)]
            print(f"Round {number} of seed {SEED} kills {victim}")
            await this.write_until(machine.api, partial(machine.kill, victim, this.chance))
            await machine.recover()
            tally.update(acknowledged=len(this.ids) + len(this.fact_versions))
            await this.check_search(machine.api)
            await this.check_facts(machine.api)
            tally.update(unanswered=await this.check_captures(machine.api))
            tally.update(waiting=(await machine.api.ok("GET", "/health"))["pending_embeddings"])
            rounds.append(this)
        for earlier in rounds:
            assert await earlier.stored(machine.api) == earlier.ids
            await earlier.check_facts(machine.api)
        await machine.api.embedded()
        with embedded_postgres(machine.home) as postgres:
            assert await faults_in(postgres.url) == {}
    print(dict(tally))
    assert min(tally.values()) > 0, "No crash came in the midst of a write, or of embedding"
    shutil.rmtree(machine.home)
