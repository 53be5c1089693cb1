"""Keyset cursors: where a page ended, as text that a caller hands back."""

import base64
from typing import TypeVar

import msgspec

from memory_service.protocol.errors import invalid

T = TypeVar("T")


def write(position: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(position)).decode().rstrip("=")


def read(cursor: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(cursor + "=="), type=shape)
    except ValueError:
        raise invalid("cursor", "is not one that this list gave; pass its `next_cursor` unchanged") from None
