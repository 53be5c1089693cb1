"""Carrying a tool's arguments past the SDK.

Its parser refuses a lone surrogate, which capture repairs, and rounds long numbers, which a fact keeps. So a message is
parsed as every HTTP body is, and the SDK sees a ticket in place of the arguments.
"""

import json
from collections.abc import Mapping
from itertools import count
from typing import Any

from memory_service.protocol.errors import ServiceError


class Arguments:
    def __init__(self) -> None:
        self._held: dict[int, object] = {}
        self._tickets = count()

    def set_aside(self, message: object) -> str:
        """The parsed message as the text for the SDK."""
        match message:
            case dict({"method": "tools/call", "id": _, "params": {"arguments": dict(arguments)} as params}):
                ticket = next(self._tickets)
                self._held[ticket] = arguments
                message = {**message, "params": {**params, "arguments": {"ticket": ticket}}}
        try:
            return json.dumps(message, default=float)
        except RecursionError:
            raise ServiceError(422, "invalid", "The message is nested too deep; flatten it.") from None

    def take(self, stand_in: Mapping[str, Any] | None) -> object:
        return self._held.pop(stand_in["ticket"]) if stand_in else {}
