"""Telling an older release of the service from this one."""

from memory_service import __version__
from memory_service.local.quick_json import object_in


def version_in(health: bytes) -> str:
    """Of the reply to `GET /health`. Empty if it names none."""
    return str((object_in(health) or {}).get("version", ""))


def is_older(version: str) -> bool:
    return [] < _numbers(version) < _numbers(__version__)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version[:32].split(".")[:3] if part.isdecimal()]
