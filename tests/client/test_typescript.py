"""The TypeScript client, packed and installed as a user would, against the real service."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memory_service import __version__
from memory_service.client.clients import Method, Methods
from tests.support.processes import output_of
from tests.support.services import environment

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "clients" / "typescript"


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    """A folder that has the package's tarball installed, and the example and the tests compiled against it."""
    if not shutil.which("npm"):
        pytest.skip("Node.js is not installed")
    source, folder = tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("application")
    shutil.copytree(PACKAGE, source, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz"))
    (folder / "package.json").write_text('{"type": "module"}')
    programs = [shutil.copy(path, folder) for part in ("examples", "test") for path in (source / part).glob("*.ts")]
    install = ["npm", "install", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=source, check=True)
    subprocess.run(["npm", "pack"], cwd=source, check=True)
    subprocess.run([*install, *source.glob("*.tgz")], cwd=folder, check=True)
    options = ["--strict", "--module", "nodenext", "--types", "node", "--typeRoots", source / "node_modules/@types"]
    subprocess.run([source / "node_modules/.bin/tsc", *options, *programs], cwd=folder, check=True)
    return folder


def test_the_types_are_current_and_cover_every_method_of_the_python_client():
    committed = (PACKAGE / "src" / "api.ts").read_bytes()
    assert committed == subprocess.check_output([sys.executable, PACKAGE / "generate.py"]), "Run `make openapi`."
    names = {name.replace("_", "") for name, method in vars(Methods).items() if isinstance(method, Method)}
    assert set(re.findall(r"(?m)^  (\w+)\(input:", committed.decode().lower())) == names
    assert json.loads((PACKAGE / "package.json").read_bytes())["version"] == __version__


@pytest.mark.slow
async def test_its_own_tests_pass(application, api, tmp_path):
    env = environment(tmp_path, MEMORY_URL=api.url, TZ="Asia/Kolkata")
    report = await output_of("node", "--test", "--test-reporter=tap", "client.test.js", env=env, cwd=application)
    assert re.search(r"# pass [1-9]\d+\n# fail 0", report)


@pytest.mark.slow
async def test_the_example_runs_and_is_the_one_in_the_manual(application, api, tmp_path):
    assert (PACKAGE / "examples" / "chat.ts").read_text() in (ROOT / "docs" / "client.md").read_text()
    printed = await output_of("node", "chat.js", env=environment(tmp_path, MEMORY_URL=api.url), cwd=application)
    assert "allergic to peanuts" in printed
