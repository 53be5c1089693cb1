import asyncio
import sys
from pathlib import Path

import pytest

from tests.support.services import environment

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("langgraph_store", "Known: ['I am allergic to peanuts.']\nTry the lentil soup.\n"),
        ("openai_agents_session", "</memory-context>\nTry the lentil soup.\n"),
        ("pydantic_ai_toolset", "</memory-context>\nben: Nothing is remembered about that.\n"),
    ],
)
async def test_the_example_recalls_what_its_user_said(api, tmp_path, name, ending):
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        EXAMPLES / f"{name}.py",
        env=environment(tmp_path, MEMORY_URL=api.url),
        stdout=asyncio.subprocess.PIPE,
    )
    output = (await process.communicate())[0].decode()
    assert (process.returncode, "allergic to peanuts" in output) == (0, True)
    assert output.endswith(ending)
