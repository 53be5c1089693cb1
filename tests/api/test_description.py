import asyncio
import json
import sys
from pathlib import Path

from memory_service.api import openapi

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
        cwd=tmp_path, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT,
    )  # fmt: skip
    report = (await process.communicate())[0].decode()
    assert process.returncode == 0, report
    assert await api.listed(include_noise=True, limit=200) != ["We use advisory locks for the billing queue."]
