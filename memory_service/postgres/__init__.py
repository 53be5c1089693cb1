"""A private PostgreSQL with pgvector, shared by the processes that use one home and stopped by the last of them."""

from memory_service.postgres.files import EmbeddedError
from memory_service.postgres.supervisor import EmbeddedPostgres, embedded_postgres

__all__ = ["EmbeddedError", "EmbeddedPostgres", "embedded_postgres"]
