"""The Python client. `Client` and `AsyncClient` have the same methods; docs/client.md shows them."""

from memory_service.client.clients import AsyncClient, Client
from memory_service.client.exchange import Unreachable
from memory_service.protocol.errors import ServiceError

__all__ = ["AsyncClient", "Client", "ServiceError", "Unreachable"]
