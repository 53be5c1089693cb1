import os

import pytest
from click.testing import CliRunner

from memory_service.cli.main import cli
from tests.support.hooks import closed_port, repository


@pytest.fixture
def user(tmp_path, monkeypatch):
    """The home folder of a new user, who stands in the checkout `shop`."""
    for name in list(os.environ):
        if name.startswith(("MEMORY_", "CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_", "XDG_DATA", "XDG_CONFIG")):
            monkeypatch.delenv(name)
    folder = tmp_path / "a user's home"
    monkeypatch.chdir(repository(folder / "shop", "git@example.com:north/shop.git"))
    monkeypatch.setenv("HOME", str(folder))
    with closed_port() as url:
        monkeypatch.setenv("MEMORY_URL", url)
        yield folder


@pytest.fixture
def run(user):
    """A command, in this process. Returns what it printed, once it has exited with `code`."""

    def invoke(*arguments, code=0):
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return invoke
