"""Real services for tests: in this process on a real port, or in a process of their own."""

import asyncio
import inspect
import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx

from memory_service.api.server import bind, listening
from memory_service.embedding.engine import ModelError
from memory_service.service.lifecycle import open_service

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Api(httpx.AsyncClient):
    """Plain HTTP, with short forms for the calls that most tests make. Those insist on success."""

    async def send_json(self, method, path, body, **options):
        """Unlike `json=`, this can send lone surrogates."""
        headers = {"content-type": "application/json"} | options.pop("headers", {})
        return await self.request(method, path, content=json.dumps(body), headers=headers, **options)

    async def ok(self, method, path, body=None, **params):
        if body is None:
            response = await self.request(method, path, params=params or None)
        else:
            response = await self.send_json(method, path, body, params=params or None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    async def capture(self, content, **fields):
        return (await self.ok("POST", "/v1/capture", {"content": content, **fields}))["memory"]

    async def note(self, content, **fields):
        return await self.capture(content, **{"kind": "durable_memory"} | fields)

    async def capture_all(self, items):
        results = []
        for start in range(0, len(items), 1000):
            results += (await self.ok("POST", "/v1/capture/batch", {"items": items[start : start + 1000]}))["results"]
        assert not [result for result in results if "error" in result]
        return [result["memory"] for result in results]

    async def search(self, query, **fields):
        return await self.ok("POST", "/v1/search", {"query": query, **fields})

    async def found(self, query, **fields):
        return [hit["content"] for hit in (await self.search(query, **fields))["results"]]

    async def listed(self, **params):
        return [memory["content"] for memory in (await self.ok("GET", "/v1/recent", **params))["results"]]

    async def set_fact(self, key, value, **fields):
        return await self.ok("PUT", "/v1/facts", {"key": key, "value": value, **fields})

    async def context(self, query=None, **fields):
        return await self.ok("POST", "/v1/context", {"query": query, **fields})

    async def embedded(self):
        """Wait until the model is loaded and no record waits for it."""

        async def done():
            health = await self.ok("GET", "/health")
            return health["status"] == "ok" and not health["pending_embeddings"]

        await until(done)


async def until(condition, seconds=180):
    """Wait for a condition, plain or async, and return its value. The bound only keeps a failure from hanging."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.01)


@asynccontextmanager
async def running(settings, load):
    """Yields an `Api` whose `service` is the service behind it, once the model has loaded or failed to."""
    async with open_service(settings, load) as service:
        await until(lambda: service.inference.state != "loading")
        with bind("127.0.0.1", 0) as listener:
            async with listening(service, listener) as url, Api(base_url=url, timeout=120, verify=False) as api:
                api.service, api.url = service, url
                yield api


def no_model():
    """For `running`: every record then waits to be embedded."""
    raise ModelError("This test needs no model.")


def environment(home, **variables):
    """For a child process: none of the developer's own settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MEMORY_")}
    return inherited | {"MEMORY_HOME": str(home), "MEMORY_MODEL": MODEL} | variables


async def run_cli(env, *arguments, stdin=b"", cwd=None):
    """Run `memory-service` as a user would. Returns the exit code, the output and the errors."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "memory_service", *map(str, arguments),
        env=env, cwd=cwd or Path(env["MEMORY_HOME"]).parent, stdin=pipe, stdout=pipe, stderr=pipe,
    )  # fmt: skip
    output, errors = await process.communicate(stdin)
    return process.returncode, output.decode(), errors.decode()
