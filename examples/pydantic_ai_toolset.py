"""One agent with a memory for each user. It needs the extra `pydantic-ai`, and a running service."""

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from memory_service.client import Client
from memory_service.frameworks.pydantic_ai import memory_toolset


def scripted(messages, _):
    """Stands in for your own model: it searches for a question, keeps anything else, and repeats the tool's reply."""
    last = messages[-1].parts[-1]
    if last.part_kind == "tool-return":
        return ModelResponse([TextPart(last.content)])
    if last.content.endswith("?"):
        return ModelResponse([ToolCallPart("search_memory", {"query": last.content})])
    return ModelResponse([ToolCallPart("remember", {"text": last.content})])


with Client() as client:
    memory = memory_toolset(client, user_id=lambda context: context.deps, project="example")
    agent = Agent(FunctionModel(scripted), deps_type=str, toolsets=[memory])
    agent.run_sync("I am allergic to peanuts.", deps="ana")
    for user in ("ana", "ben"):
        print(f"{user}:", agent.run_sync("What food allergies do I have?", deps=user).output)
