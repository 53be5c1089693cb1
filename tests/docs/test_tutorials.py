"""A tutorial's commands are run as its page gives them, and print what the page shows."""

import os
import re
import socket
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

from tests.support.services import environment

ROOT = Path(__file__).parents[2]
STEP = re.compile(r"(?s)```(sh|python)\n(.*?)```(?:\n\n```text\n(.*?)```)?")
END_OF_STEP = "-- end of step --"


def script_of(steps):
    """Python steps that follow each other share an interpreter, as they do for a reader."""
    for language, group in groupby(steps, key=lambda step: step[0]):
        if language == "sh":
            yield from (f"{code}echo '{END_OF_STEP}'\n" for _, code, _ in group)
        else:
            yield "python - <<'EOF'\n" + "".join(f"{code}print('{END_OF_STEP}')\n" for _, code, _ in group) + "EOF\n"


def follow(steps, folder, **settings):
    """What each step printed, for a reader with a home folder and a port of their own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    (folder / "examples").symlink_to(ROOT / "examples")
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)  # the reader stands in a clone
    env = environment(
        folder / "memory",
        HOME=str(folder),
        CLAUDE_CONFIG_DIR=str(folder / ".claude"),
        TMPDIR=str(folder),
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        XDG_CACHE_HOME=os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        TZ="UTC",
        COLUMNS="120",
        **settings,
    )
    script = re.sub(r"http://127\.0\.0\.1:\d+", url, "".join(script_of(steps)))
    stopping = "trap 'memory-service stop >&2' EXIT\n"
    done = subprocess.run(
        ["bash", "-ec", stopping + script], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.split(f"{END_OF_STEP}\n")[:-1]


def steady(output):
    """Without what differs from one run to the next: ids, and today's date."""
    output = re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{12}", "ID", output)
    return re.sub(r"\d{4}-\d\d-\d\d", "DATE", output).strip()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["agent", "application", "team"])
def test_a_tutorial_prints_what_its_page_shows(name, tmp_path):
    steps = STEP.findall((ROOT / f"docs/tutorial-{name}.md").read_text(encoding="utf-8"))
    assert any(shown for _, _, shown in steps)
    for (_, code, shown), printed in zip(steps, follow(steps, tmp_path), strict=True):
        if shown:
            assert steady(printed) == steady(shown), code


def test_the_readme_shows_output_that_the_first_tutorial_proves():
    [shown] = re.findall(r"(?s)```console\n\$ [^\n]*\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert steady(shown) in steady((ROOT / "docs/tutorial-agent.md").read_text(encoding="utf-8"))
