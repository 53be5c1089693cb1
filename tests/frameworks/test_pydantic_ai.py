import pytest
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from memory_service.client import Client, ServiceError
from memory_service.frameworks.pydantic_ai import memory_toolset

pytestmark = pytest.mark.slow


async def used(client, user, name, **arguments):
    """What the model is told when it makes that call."""

    def scripted(messages, _):
        told = messages[-1].parts[-1].content
        return ModelResponse([ToolCallPart(name, arguments) if len(messages) == 1 else TextPart(str(told))])

    toolset = memory_toolset(client, user_id=lambda context: context.deps)
    return (await Agent(FunctionModel(scripted), deps_type=str, toolsets=[toolset]).run("Go.", deps=user)).output


async def test_the_model_remembers_replaces_finds_and_forgets(client, application):
    first = (await used(client, "ana", "remember", text="Ana lives in Porto.")).split()[-1].rstrip(".")
    second = (await used(client, "ana", "remember", text="Ana lives in Faro.", replaces=first)).split()[-1].rstrip(".")
    found = await used(client, "ana", "search_memory", query="Where does Ana live?")
    assert (second in found, "Faro" in found, "Porto" in found) == (True, True, False)
    assert await used(client, "ana", "forget", memory_id=second) == "Forgotten."
    assert await application.listed(user_id="ana", include_superseded=True) == []


async def test_the_model_cannot_change_what_is_shared_or_another_users(client, application):
    anas = await application.note("Ana is allergic to peanuts.", user_id="ana")
    shared = await application.note("The shop opens at nine.")
    assert "nine" in await used(client, "ben", "search_memory", query="When does the shop open?")
    assert "peanuts" not in await used(client, "ben", "search_memory", query="allergies")
    assert "extra_forbidden" in await used(client, "ben", "search_memory", query="allergies", user_id="ana")
    for memory, why in ((anas, "there is no memory"), (shared, "shared by all users")):
        assert why in await used(client, "ben", "forget", memory_id=memory["id"])
        assert why in await used(client, "ben", "remember", text="Not so.", replaces=memory["id"])
    assert await application.listed(user_id="ana") == [shared["content"], anas["content"]]


async def test_the_model_is_told_of_its_mistakes_and_the_application_of_its_own(client, application):
    assert "not the id of a memory" in await used(client, "ana", "forget", memory_id="the first one")
    assert "blank" in await used(client, "ana", "remember", text=" ")
    with pytest.raises(ValueError, match="user_id"):
        await used(client, None, "remember", text="For everybody.")
    with Client(application.url, "wrong") as stranger, pytest.raises(ServiceError):
        await used(stranger, "ana", "remember", text="Hello.")
