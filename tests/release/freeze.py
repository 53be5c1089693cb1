"""`python -m tests.release.freeze` writes this version's fixtures. Those of a released version must never change."""

import asyncio
import json
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

from memory_service import __version__
from memory_service.api import openapi
from memory_service.embedding.loading import load_embedder
from memory_service.postgres import binaries, embedded_postgres
from memory_service.service import keys
from memory_service.settings import Settings
from tests.support.keys import grant
from tests.support.services import MODEL, running
from tests.support.stores import as_seen, exported, furnish

FIXTURES = Path(__file__).with_name("fixtures")
KEY = f"msk_{'0' * 12}_{'0' * 48}"

# What only psql reads, what only some versions of PostgreSQL know, and comments.
_NOT_PORTABLE = re.compile(rb"^(?:\\(?:un)?restrict \w+|SET \w+ = .*;|--(?: .*)?)\n+", re.MULTILINE)


async def freeze(home):
    with embedded_postgres(home) as postgres:
        settings = Settings(home, postgres.url, model=MODEL)
        async with running(settings, partial(load_embedder, MODEL, settings.engine, settings.model_cache)) as api:
            await furnish(api)
            await api.embedded()
            await api.search("billing queue")
            replies, export = await as_seen(api), await exported(api)
            with patch("secrets.token_hex", lambda size: "00" * size):
                await keys.create(api.service.database, grant(), None)
        store = dump(postgres.url)
    one_a_line = ",\n".join(f"{json.dumps(path)}: {json.dumps(reply)}" for path, reply in replies.items())
    return {
        "store.sql": store,
        "export.jsonl": export,
        "replies.json": f"{{\n{one_a_line}\n}}\n".encode(),
        "openapi.json": openapi.as_text().encode(),
    }


def dump(url):
    command = [
        binaries._installed() / binaries._PROGRAMS / "pg_dump",
        "--inserts",
        "--no-owner",
        "--no-privileges",
        "--no-comments",
        url,
    ]
    return _NOT_PORTABLE.sub(b"", subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files = asyncio.run(freeze(Path(scratch)))
    (FIXTURES / __version__).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (FIXTURES / __version__ / name).write_bytes(content)
        print(FIXTURES / __version__ / name)
