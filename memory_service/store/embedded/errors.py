"""The one error that leaves this package."""

USE_EXTERNAL = "set MEMORY_DATABASE_URL to a PostgreSQL server that has pgvector"


class EmbeddedError(Exception):
    """The embedded PostgreSQL cannot run. The message names the cause and the fix."""
