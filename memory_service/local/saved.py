"""The settings that `connect` saves for an agent, which may start from a desktop or hide its environment from hooks."""

import os

from memory_service.local.quick_json import object_in

FORMAT = 1
OPTION = "--settings"


def read(path: str) -> dict[str, str]:
    """`OSError` or `ValueError` says why the file cannot be used."""
    with open(path, "rb") as file:
        saved = object_in(file.read()) or {}
    settings = saved.get("settings")
    if saved.get("format") != FORMAT or not isinstance(settings, dict):
        raise ValueError(f"{path} is not a settings file of format {FORMAT}")
    return {name: value for name, value in settings.items() if name.startswith("MEMORY_") and isinstance(value, str)}


def apply(path: str) -> None:
    """The environment wins, but a saved key never goes to another address than the one that it was saved with."""
    settings = read(path)
    if os.environ.get("MEMORY_URL", "").strip() not in ("", settings.get("MEMORY_URL")):
        settings.pop("MEMORY_API_KEY", None)
    os.environ.update({name: value for name, value in settings.items() if not os.environ.get(name, "").strip()})
