"""Keys for a service under test, and callers who hold them."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from memory_service.protocol.base import Role
from memory_service.service import keys
from tests.support.services import Api


def grant(role="admin", *, workspace="default", projects=(), principal="someone", application=False):
    return keys.Grant.of(workspace, principal, Role(role), projects, application)


@asynccontextmanager
async def holders(api, *grants):
    """An `Api` for each grant, whose `key` is the new key."""
    made = await asyncio.gather(*(keys.create(api.service.database, one, None) for one in grants))
    async with AsyncExitStack() as stack:
        callers = []
        for key in made:
            caller = Api(base_url=api.url, timeout=120, verify=False, headers={"authorization": f"Bearer {key.key}"})
            caller.key, caller.url = key, api.url
            callers.append(await stack.enter_async_context(caller))
        yield callers
