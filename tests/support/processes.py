"""`memory-service serve` in a process of its own, on a free port."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from tests.support.services import Api, until


@asynccontextmanager
async def served(env, *options):
    """Yields an `Api` with the service's `process`, and `log()`, which returns all that it has written."""
    log = Path(f"{env['MEMORY_HOME']}.log")
    with log.open("wb") as output:  # noqa: ASYNC230
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "memory_service", "serve", "--port", "0", *options,
            env=env, stdout=output, stderr=output,
        )  # fmt: skip

    def address():
        assert process.returncode is None, log.read_text()
        return re.search(r"Listening on (http://[\d.:]+)", log.read_text())

    try:
        url = (await until(address))[1]
        async with Api(base_url=url, timeout=120, verify=False) as api:
            api.url, api.process, api.log = url, process, log.read_text
            yield api
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


async def output_of(*command, stdin=b"", **options):
    """Run a program that must succeed, while this process goes on serving."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe, **options)
    output, errors = await process.communicate(stdin)
    assert process.returncode == 0, (output + errors).decode()
    return output.decode()
