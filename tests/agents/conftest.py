from tests.ingest.conftest import ingest

__all__ = ["ingest"]
