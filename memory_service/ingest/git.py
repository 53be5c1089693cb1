"""Asking git about a checkout."""

import os
import subprocess
from pathlib import Path

_SECONDS = 60


def ask(root: Path | str, *arguments: str) -> str | None:
    """`None` if git says no, or is not installed."""
    command = ["git", "-C", str(root), "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).rstrip("\n")
