"""The project of the folder that a command runs in."""

import os


def current_project() -> str | None:
    return os.environ.get("MEMORY_PROJECT", "").strip() or None
