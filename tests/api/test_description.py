import asyncio
import json
import sys
from pathlib import Path

import pytest

from memory_service.api import openapi

pytestmark = pytest.mark.slow

COMMITTED = Path(__file__).parents[2] / "openapi" / "openapi.json"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


async def test_the_committed_description_is_the_one_served(api):
    assert COMMITTED.read_text(encoding="utf-8") == openapi.as_text(), "Run `make openapi`."
    assert await api.ok("GET", "/openapi.json") == json.loads(COMMITTED.read_bytes())


async def test_generated_requests_get_no_500_and_no_reply_that_breaks_the_description(api, tmp_path):
    await api.note("We use advisory locks for the billing queue.")
    await api.set_fact("0", 1)
    process = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("schemathesis"), "run", f"{api.url}/openapi.json", f"--checks={CHECKS}",
        "--phases=coverage,fuzzing", "--max-examples=25", "--seed=1", "--generation-database=none",
        "--suppress-health-check=all", "--no-color", "--request-timeout=120",
        "--exclude-path-regex=^/(mcp|v1/import)$",  # it can write neither JSON-RPC nor JSON Lines
        "--exclude-operation-id=create_key",  # a first key would close the service to all later requests
        cwd=tmp_path, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT,
    )  # fmt: skip
    report = (await process.communicate())[0].decode()
    assert process.returncode == 0, report
    assert await api.listed(include_noise=True, limit=200) != ["We use advisory locks for the billing queue."]


def test_every_field_has_a_note_and_every_route_an_example_with_its_reply():
    described = openapi.describe()
    routes = [route for methods in described["paths"].values() for route in methods.values()]
    fields = {f"{route['operationId']} {one['name']}": one for route in routes for one in route.get("parameters", ())}
    for title, schema in described["components"]["schemas"].items():
        fields |= {f"{title}.{name}": field for name, field in schema.get("properties", {}).items()}

    assert [name for name, field in fields.items() if '"description"' not in json.dumps(field)] == []
    assert [one["operationId"] for one in routes if (one["x-example"] or {}).get("reply") is None] == []
