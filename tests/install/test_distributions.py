"""Both distributions, built and installed as a user would. These tests need the package registry."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from memory_service import __version__
from tests.support.hooks import closed_port, event, everything, prompt
from tests.support.processes import output_of
from tests.support.services import environment

ROOT = Path(__file__).parents[2]

# The adapters need their extras, and only the service is ever started in the background.
IMPORT_EVERYTHING = """
import importlib, pathlib, memory_service
package = pathlib.Path(memory_service.__file__).parent
for path in package.rglob("*.py"):
    if "frameworks" not in path.parts and path.name != "background.py":
        importlib.import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
"""


def uv(*arguments, **options):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, **options)


def wheel_of(source, folder):
    """By way of an sdist."""
    uv("build", source, "--out-dir", folder, "--python", sys.executable)
    return next(folder.glob("*.whl"))


def installed(folder, *requirements):
    uv("venv", folder, "--python", sys.executable)
    uv("pip", "install", "--python", folder, "--compile-bytecode", *requirements)
    return folder


@pytest.fixture(scope="module")
def light_wheel(tmp_path_factory):
    return wheel_of(ROOT / "clients" / "python", tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def light(light_wheel, tmp_path_factory):
    return installed(tmp_path_factory.mktemp("light"), light_wheel)


def test_the_constraints_name_versions_and_no_place_to_get_them():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+[=<]=[\w.]+( +#.*)?", line)] == []


def test_every_distribution_has_the_licence():
    texts = {(ROOT / folder / "LICENSE").read_bytes() for folder in (".", "clients/python", "clients/typescript")}
    assert [text.startswith(b"MIT License") for text in texts] == [True]


@pytest.mark.slow
async def test_the_light_client_is_small_whole_and_speaks_to_the_service(light, api, tmp_path):
    assert sum(path.stat().st_size for path in (light / "lib").rglob("*")) < 15_000_000
    [example] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "clients/python/README.md").read_text())
    env = environment(tmp_path, MEMORY_URL=api.url)
    assert "advisory locks" in await output_of(light / "bin/python", "-Ic", IMPORT_EVERYTHING + example, env=env)


@pytest.mark.slow
async def test_the_light_hook_starts_no_service_and_keeps_events_until_one_answers(light, api, tmp_path):
    async def hook(url, payload):
        env = environment(tmp_path, MEMORY_URL=url, MEMORY_HOOK_SECONDS="120")
        await output_of(light / "bin/memory-hook", "claude-code", stdin=json.dumps(payload).encode(), env=env)

    with closed_port() as nowhere:
        await hook(nowhere, event("SessionStart"))
        await hook(nowhere, prompt("log in with password=hunter2hunter2"))
    troubles = (tmp_path / "logs/hook.log").read_text().splitlines()
    assert [line.endswith("refused; the event was spooled") for line in troubles] == [True, True]
    await hook(api.url, prompt("and again"))
    stored = [one["content"] for one in await everything(api, kinds="user_prompt")]
    assert (len(stored), stored[0], "hunter2" in stored[1]) == (2, "and again", False)


@pytest.mark.slow
async def test_the_light_client_runs_the_frameworks_examples_beside_an_old_numpy(light_wheel, api, tmp_path):
    folder = installed(tmp_path / "venv", f"{light_wheel}[langgraph,openai-agents,pydantic-ai]", "numpy<2")
    env = environment(tmp_path, MEMORY_URL=api.url)
    for name in ("langgraph_store", "openai_agents_session", "pydantic_ai_toolset"):
        assert "allergic to peanuts" in await output_of(folder / "bin/python", ROOT / f"examples/{name}.py", env=env)


@pytest.mark.slow
@pytest.mark.usefixtures("embedder")  # which leaves the model in the cache
async def test_a_wheel_installed_as_a_tool_runs_the_whole_service_on_the_newest_dependencies(tmp_path):
    env = environment(tmp_path / "home", UV_TOOL_DIR=str(tmp_path / "tools"), UV_TOOL_BIN_DIR=str(tmp_path / "bin"))
    uv("tool", "install", wheel_of(ROOT, tmp_path / "dist"), "--python", sys.executable, env=env)
    program = tmp_path / "bin/memory-service"
    assert __version__ in await output_of(program, "--version", env=env, cwd=tmp_path)
    assert "advisory locks" in await output_of(program, "demo", env=env, cwd=tmp_path)
