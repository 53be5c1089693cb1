"""The state of the service."""

from memory_service import __version__
from memory_service.protocol.health import HEALTH, Health, Nothing
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.store import passages


@serves(HEALTH)
async def health(service: Service, caller: Caller, request: Nothing) -> Health:
    loaded = service.inference.loaded
    readable = list(await service.projects.readable(caller, None))
    async with service.database.connection() as connection:
        model = loaded.model.id if loaded else await passages.active_model(connection)
        pending = await passages.count_waiting(connection, model, readable) if readable else 0
    return Health(
        status="ok" if loaded else "degraded",
        pending_embeddings=pending,
        model=service.settings.model,
        model_state=service.inference.state,
        engine=service.settings.engine,
        version=__version__,
    )
